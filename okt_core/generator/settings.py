from dataclasses import dataclass, field
from typing import Annotated, Literal

from okt_core.settings import Count, Settings, Share, Size, Weight, Within
from okt_core.training.settings import TrainingSettings

Tokens = Literal["phrases", "words"]
AlignmentName = Literal["add", "average", "weighted", "linear"]


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    backbone: str | None = None  # a Hugging Face causal model, by name or folder; null trains a small GPT
    start_from: str | None = None  # an earlier model folder, whose generator takes the backbone's place
    layers: Size = 3  # of the small GPT
    heads: Size = 4  # of the small GPT, which is 32 wide for each
    optimizer: Literal["muon", "adamw"] = "muon"  # of the small GPT's layers
    lora_rank: Count = 0  # 0 trains every weight
    gradient_checkpointing: bool = False  # trades a third more time for most of the memory
    tokens: Tokens = "words"  # or phrases, which may span a line: quicker, but less good
    vocabulary_size: Annotated[int, Within(ge=257, le=65536)] = 1000  # at most
    prompt_tokens: Count = 0  # 0 gives it a short tag for each problem instead
    history_tokens: Count = 8  # of the last attempt's test results, and without `edits` of its code
    code_tokens: Size = 400  # a longer prompt, history or program loses its end
    edits: bool = True  # offer it, at each step, the next token of the student's last attempt
    max_attempts: Size | None = 2  # of one student at one problem, in training
    keep_comments: bool = False  # students sign their comments, and a generator can learn them by heart
    pretrain: bool = True  # false skips both the corpus and the course, until joint training
    corpus: str | None = None  # descriptions and code under data/corpus/, to train on before the course
    corpus_training: TrainingSettings = field(
        default_factory=lambda: TrainingSettings(epochs=1, max_steps=1000, batch_size=16)
    )
    training: TrainingSettings = field(
        default_factory=lambda: TrainingSettings(epochs=1, max_steps=300, batch_size=16, learning_rate=0.003)
    )


@dataclass(frozen=True)
class JointSettings(Settings):
    alignment: AlignmentName = "linear"  # all but linear need a state as wide as the generator
    correctness_weight: Weight = 1.0  # of the correctness loss, beside the code loss; 0 is single-task training
    state_dropout: Share = 0.25  # or the generator learns to tell the training students apart
    students_per_batch: Size = 4  # whose submissions make up a batch; the tracer runs once for each
    tracer_learning_rate: Weight = 0.0  # with its heads; 0 freezes it
    alignment_learning_rate: Weight = 0.003
    training: TrainingSettings = field(
        default_factory=lambda: TrainingSettings(
            epochs=6, max_steps=1400, batch_size=16, learning_rate=0.003, weight_decay=0.5
        )
    )
