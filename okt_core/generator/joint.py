"""Training the tracer and the generator together."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from okt_core.generator.examples import Examples
from okt_core.generator.model import Generator
from okt_core.generator.settings import JointSettings
from okt_core.tracers.histories import Histories, HistoryBatch
from okt_core.tracers.knowledge import KnowledgeModel
from okt_core.training.batches import Batches, chunks
from okt_core.training.history import History
from okt_core.training.loop import train


class JointBatch(NamedTuple):
    histories: HistoryBatch
    examples: Examples
    chosen: np.ndarray  # of the examples
    parsed: np.ndarray  # which of the batch's rows those belong to


class JointData(NamedTuple):
    histories: Histories
    rows: np.ndarray  # that count for the correctness loss, ascending
    parsed: np.ndarray  # those of them that count for the code loss too
    examples: Examples  # one for each of `parsed`

    def batch(self, rows: np.ndarray) -> JointBatch:
        chosen = np.searchsorted(self.parsed, rows)
        found = np.flatnonzero(np.searchsorted(self.parsed, rows, side="right") > chosen)
        return JointBatch(self.histories.batch(rows), self.examples, chosen[found], found)


class JointLoss(nn.Module):
    def __init__(self, knowledge: KnowledgeModel, generator: Generator, correctness_weight: float) -> None:
        super().__init__()
        self.knowledge, self.generator, self.correctness_weight = knowledge, generator, correctness_weight

    def forward(self, batch: JointBatch) -> tuple[Tensor, int]:
        states, logits = self.knowledge.trace(batch.histories)
        surprise = nn.functional.binary_cross_entropy_with_logits(logits, batch.histories.correct, reduction="sum")
        loss = self.correctness_weight * surprise
        if len(batch.chosen):
            loss = loss + self.generator(batch.examples, batch.chosen, states[batch.parsed]).sum()
        return loss, int(batch.examples.target_lengths(batch.chosen).sum())


def in_handfuls(histories: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle rows, given each one's history, so that they come in runs of up to `size` from one history."""
    order = np.lexsort((rng.random(len(histories)), histories))
    rank = np.arange(len(order)) - np.searchsorted(histories[order], histories[order])
    handful = np.cumsum(rank % size == 0)
    return order[np.argsort(rng.permutation(len(order) + 1)[handful], kind="stable")]


def train_jointly(
    knowledge: KnowledgeModel,
    generator: Generator,
    training: JointData,
    validation: JointData,
    settings: JointSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> History:
    """The loss is the mean over code tokens, plus `correctness_weight` times the mean over submissions."""
    size = settings.training.batch_size
    handful = max(1, size // settings.students_per_batch)

    def shuffled(rng: np.random.Generator) -> Batches:
        order = in_handfuls(training.histories.start[training.rows], handful, rng)
        return Batches(chunks(training.rows[order], size), training.batch)

    # The loop divides the whole loss by tokens, so a submission's correctness must weigh as much as its tokens.
    tokens = training.examples.target_lengths(np.arange(len(training.examples))).sum()
    weight = settings.correctness_weight * float(tokens) / max(1, len(training.rows))
    alignment = generator.align(settings.alignment, knowledge.size)
    return train(
        JointLoss(knowledge, generator, weight),
        shuffled,
        Batches(chunks(validation.rows, size), validation.batch),
        settings.training,
        seed=seed,
        name="joint",
        rates={knowledge: settings.tracer_learning_rate, alignment: settings.alignment_learning_rate},
        checkpoints=checkpoints,
    )
