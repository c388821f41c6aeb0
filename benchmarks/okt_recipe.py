"""This project's training and decoding, set up for the same work as the authors' recipe."""

from functools import partial

import numpy as np
import torch

from benchmarks.workload import DEVICE, MOST_CODE_TOKENS, MOST_PROMPT_TOKENS, Work
from okt_core.generator.course import Part, learn_vocabulary, training_examples
from okt_core.generator.decoding import Choose, likeliest, write
from okt_core.generator.examples import Examples
from okt_core.generator.joint import JointData, train_jointly
from okt_core.generator.settings import GeneratorSettings, JointSettings, Tokens
from okt_core.generator.starting import new_generator
from okt_core.tracers.inputs import fit_course, to_histories
from okt_core.tracers.knowledge import KnowledgeModel
from okt_core.tracers.settings import TracerSettings
from okt_core.training.device import move
from okt_core.training.settings import TrainingSettings


class OktRecipe:
    def __init__(self, work: Work, backbone: str, tokens: Tokens) -> None:
        settings = GeneratorSettings(
            backbone=backbone,
            tokens=tokens,
            prompt_tokens=MOST_PROMPT_TOKENS,
            history_tokens=0,
            edits=False,
            vocabulary_size=4000,
            code_tokens=MOST_CODE_TOKENS,
        )
        self.work = work
        self.generator = new_generator(learn_vocabulary(work.known, work.problems, settings, None), settings, None)
        tracer = TracerSettings(inputs=("code",), code_size=0, size=self.generator.backbone.config.hidden_size)
        inputs = work.rows, work.problems, work.prompt_vectors, work.code_vectors
        course = fit_course(*inputs, tracer)
        self.histories = to_histories(*inputs, course, cut=True)
        self.knowledge = KnowledgeModel(tracer, course, self.histories.prompt_size, self.histories.response_size)

    def data(self, rows: np.ndarray) -> JointData:
        examples = training_examples(self.generator, Part(self.work.rows, rows), self.work.problems)
        if examples.cut.any():
            raise RuntimeError("A submission was cut, so the two sides would not do the same work.")
        return JointData(self.histories, rows, rows, examples)

    def train(self, on: JointData, training: TrainingSettings) -> None:
        joint = JointSettings(tracer_learning_rate=1e-5, alignment_learning_rate=1e-3, training=training)
        train_jointly(self.knowledge, self.generator, on, self.data(on.rows[:0]), joint, seed=0)

    @torch.no_grad()
    def decode(self, on: JointData) -> None:
        write(self.generator, on.examples, self._states(on), 1, partial(as_written, on.examples))

    @torch.no_grad()
    def nats(self, on: JointData) -> float:
        return float(self.generator(on.examples, np.arange(len(on.rows)), self._states(on)).sum())

    def _states(self, on: JointData) -> torch.Tensor:
        return self.knowledge.trace(move(self.histories.batch(on.rows), DEVICE)).states


def as_written(examples: Examples, indices: np.ndarray) -> Choose:
    """Do the work of choosing greedily, but then write the real submission, so that it has the real length."""
    targets = [torch.tensor(examples.target(index).tolist()) for index in indices]
    real = torch.nn.utils.rnn.pad_sequence(targets, batch_first=True).to(DEVICE)
    return lambda logits, at, steps: likeliest(logits, at, steps).copy_(real[at, steps.clamp(max=real.shape[1] - 1)])
