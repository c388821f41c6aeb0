"""Prompt-to-code training, before any knowledge state."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn

from okt_core.generator.examples import Examples
from okt_core.generator.model import Generator
from okt_core.training.batches import Batches, chunks
from okt_core.training.history import History
from okt_core.training.loop import train
from okt_core.training.settings import TrainingSettings

VALIDATION_ROWS = 2000  # enough to choose an epoch by, however large the course


class CodeLoss(nn.Module):
    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, batch: tuple[Examples, np.ndarray]) -> tuple[Tensor, int]:
        examples, indices = batch
        return self.generator(examples, indices).sum(), int(examples.target_lengths(indices).sum())


def pretrain(
    generator: Generator,
    training: Examples,
    validation: Examples,
    settings: TrainingSettings,
    seed: int,
    name: str,
    checkpoints: Path | None = None,
) -> History:
    def shuffled(examples: Examples, rng: np.random.Generator, most: int | None = None) -> Batches:
        groups = chunks(rng.permutation(len(examples))[:most], settings.batch_size)
        return Batches(groups, lambda indices: (examples, indices))

    return train(
        CodeLoss(generator),
        lambda rng: shuffled(training, rng),
        shuffled(validation, np.random.default_rng(seed), VALIDATION_ROWS),
        settings,
        seed=seed,
        name=name,
        checkpoints=checkpoints,
    )
