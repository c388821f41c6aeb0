"""Prompt-to-code training, before any knowledge state."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from okt_core.generator.backbone import fine_tuning, muon_matrices
from okt_core.generator.corpus import read_corpus
from okt_core.generator.course import learn_vocabulary, training_and_validation, training_examples
from okt_core.generator.examples import Examples, Text
from okt_core.generator.model import Generator
from okt_core.generator.settings import GeneratorSettings
from okt_core.generator.starting import new_generator
from okt_core.settings import Language
from okt_core.training.batches import Batches, chunks
from okt_core.training.history import History
from okt_core.training.loop import train
from okt_core.training.settings import TrainingSettings


class CodeLoss(nn.Module):
    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, batch: tuple[Examples, np.ndarray]) -> tuple[Tensor, int]:
        examples, indices = batch
        return self.generator(examples, indices).sum(), int(examples.target_lengths(indices).sum())


def pretrain_generator(
    sequences: pl.DataFrame | pl.LazyFrame,
    problems: pl.DataFrame,
    language: Language,
    settings: GeneratorSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> tuple[Generator, History, dict[str, float]]:
    """The generator, with the course's vocabulary; its losses; and how many texts were cut."""
    stripped, parts = None if settings.keep_comments else language, training_and_validation(sequences, settings)
    torch.manual_seed(seed)
    model = new_generator(learn_vocabulary(parts[0].rows, problems, settings, stripped), settings, stripped)
    training, validation = (training_examples(model, part, problems) for part in parts)
    history = History()
    if settings.pretrain:
        with fine_tuning(model.backbone, settings):
            run = partial(pretrain, model, by_muon=muon_matrices(model.backbone, settings), checkpoints=checkpoints)
            if settings.corpus is not None:
                corpus = model.encode(Text(prompt, "", code) for prompt, code in read_corpus(Path(settings.corpus)))
                run(corpus, model.encode([]), settings.corpus_training, seed, "corpus")
            history = run(training, validation, settings.training, seed, "generator")
    return model, history, {"vocabulary": model.vocabulary.size} | training.cut_counts()


def pretrain(
    generator: Generator,
    training: Examples,
    validation: Examples,
    settings: TrainingSettings,
    seed: int,
    name: str,
    by_muon: Sequence[nn.Parameter] = (),
    checkpoints: Path | None = None,
) -> History:
    def batches(examples: Examples, order: np.ndarray) -> Batches:
        return Batches(chunks(order, settings.batch_size), lambda indices: (examples, indices))

    return train(
        CodeLoss(generator),
        lambda rng: batches(training, rng.permutation(len(training))),
        batches(validation, np.arange(len(validation))),
        settings,
        seed=seed,
        name=name,
        by_muon=by_muon,
        checkpoints=checkpoints,
    )
