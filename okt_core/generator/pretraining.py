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
    def batches(examples: Examples, order: np.ndarray) -> Batches:
        return Batches(chunks(order, settings.batch_size), lambda indices: (examples, indices))

    return train(
        CodeLoss(generator),
        lambda rng: batches(training, rng.permutation(len(training))),
        batches(validation, np.arange(len(validation))),
        settings,
        seed=seed,
        name=name,
        checkpoints=checkpoints,
    )
