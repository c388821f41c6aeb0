"""Learn the course's vocabulary, and train the generator from prompt to code."""

from pathlib import Path

import polars as pl
import torch

from okt_core import layout
from okt_core.files import whole
from okt_core.generator.backbone import low_rank
from okt_core.generator.corpus import read_corpus
from okt_core.generator.course import learn_vocabulary, text_table, texts_of
from okt_core.generator.examples import Text
from okt_core.generator.pretraining import pretrain
from okt_core.generator.settings import GeneratorSettings
from okt_core.generator.starting import new_generator
from okt_core.settings import Language
from okt_core.training.checkpoints import resumable
from okt_core.training.history import History
from okt_core.training.processes import is_main


def run(seed: int, language: Language, generator: GeneratorSettings) -> dict[str, float]:
    settings, stripped = generator, None if generator.keep_comments else language
    rows = pl.read_parquet(layout.SEQUENCES).filter(pl.col("split").is_in(["train", "validation"]))
    problems = pl.read_parquet(layout.SNAPSHOT / "problems.parquet")
    training_rows = rows.filter(split="train")

    torch.manual_seed(seed)
    model = new_generator(learn_vocabulary(training_rows, problems, settings, stripped), settings, stripped)
    training, validation = (
        model.encode(texts_of(text_table(known, problems, settings.history_tokens).filter(scored), stripped))
        for known, scored in (
            (training_rows, training_rows["parsed"]),
            (rows, rows["parsed"] & (rows["split"] == "validation")),
        )
    )

    history = History()
    outside = [Path(path) for path in (settings.corpus, settings.start_from) if path and Path(path).exists()]
    inputs = layout.SEQUENCES, layout.SNAPSHOT, *outside, settings, language, seed
    with resumable("pretrain_gpt", *inputs) as checkpoints:
        if settings.pretrain:
            with low_rank(model.backbone, settings.lora_rank):
                if settings.corpus is not None:
                    corpus = model.encode(Text(prompt, "", code) for prompt, code in read_corpus(Path(settings.corpus)))
                    pretrain(model, corpus, model.encode([]), settings.corpus_training, seed, "corpus", checkpoints)
                history = pretrain(model, training, validation, settings.training, seed, "generator", checkpoints)
        if is_main():
            with whole(layout.GPT) as draft:
                model.save(draft)
                history.save(draft)
    return history.figures() | {"vocabulary": model.vocabulary.size} | training.cut_counts()
