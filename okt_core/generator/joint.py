"""Training the tracer and the generator together."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from okt_core.encoders.vectors import TrainingVectors
from okt_core.generator.backbone import fine_tuning, muon_matrices
from okt_core.generator.course import Part, training_and_validation, training_examples
from okt_core.generator.examples import Examples
from okt_core.generator.model import Generator
from okt_core.generator.settings import GeneratorSettings, JointSettings
from okt_core.tracers.histories import Histories, HistoryBatch
from okt_core.tracers.inputs import to_histories
from okt_core.tracers.knowledge import KnowledgeModel
from okt_core.training.batches import Batches, chunks
from okt_core.training.history import History
from okt_core.training.loop import train


class JointBatch(NamedTuple):
    known: HistoryBatch | Tensor  # what gives the rows' states, or where the tracer is frozen the states themselves
    examples: Examples
    chosen: np.ndarray  # of the examples
    parsed: np.ndarray  # which of the batch's rows those belong to


class JointData(NamedTuple):
    histories: Histories
    rows: np.ndarray  # that count for the tracer's loss, ascending
    parsed: np.ndarray  # those of them that count for the code loss too
    examples: Examples  # one for each of `parsed`
    states: np.ndarray | None = None

    def batch(self, rows: np.ndarray) -> JointBatch:
        chosen = np.searchsorted(self.parsed, rows)
        found = np.flatnonzero(np.searchsorted(self.parsed, rows, side="right") > chosen)
        known = self.histories.batch(rows) if self.states is None else torch.from_numpy(self.states[rows])
        return JointBatch(known, self.examples, chosen[found], found)

    def frozen(self, knowledge: KnowledgeModel) -> Self:
        return self._replace(rows=self.parsed, states=knowledge.trace_all(self.histories).states)


class JointLoss(nn.Module):
    def __init__(self, knowledge: KnowledgeModel, generator: Generator, tracer_weight: float, dropout: float) -> None:
        super().__init__()
        self.knowledge, self.generator, self.tracer_weight = knowledge, generator, tracer_weight
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: JointBatch) -> tuple[Tensor, int]:
        if isinstance(batch.known, Tensor):
            states, loss = batch.known, batch.known.new_zeros(())
        else:
            trace = self.knowledge.trace(batch.known)
            states, loss = trace.states, self.tracer_weight * self.knowledge.loss(trace, batch.known)
        if len(batch.chosen):
            loss = loss + self.generator(batch.examples, batch.chosen, self.dropout(states[batch.parsed])).sum()
        return loss, int(batch.examples.target_lengths(batch.chosen).sum())


def in_handfuls(histories: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle rows, given each one's history, so that they come in runs of up to `size` from one history."""
    order = np.lexsort((rng.random(len(histories)), histories))
    rank = np.arange(len(order)) - np.searchsorted(histories[order], histories[order])
    handful = np.cumsum(rank % size == 0)
    return order[np.argsort(rng.permutation(len(order) + 1)[handful], kind="stable")]


def train_on_course(
    knowledge: KnowledgeModel,
    generator: Generator,
    sequences: pl.DataFrame | pl.LazyFrame,
    problems: pl.DataFrame,
    vectors: TrainingVectors,
    generator_settings: GeneratorSettings,
    settings: JointSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> History:
    def prepare(part: Part) -> JointData:
        histories = to_histories(part.rows, problems, *vectors.look_up(part.rows, problems), knowledge.course, cut=True)
        return JointData(histories, part.at, part.parsed(), training_examples(generator, part, problems))

    training, validation = map(prepare, training_and_validation(sequences, generator_settings))
    torch.manual_seed(seed)
    with fine_tuning(generator.backbone, generator_settings):
        by_muon = muon_matrices(generator.backbone, generator_settings)
        return train_jointly(knowledge, generator, training, validation, settings, seed, by_muon, checkpoints)


def save_joint(knowledge: KnowledgeModel, generator: Generator, history: History, folder: Path) -> None:
    knowledge.save(folder / "knowledge")
    generator.save(folder / "generator")
    history.save(folder)


def train_jointly(
    knowledge: KnowledgeModel,
    generator: Generator,
    training: JointData,
    validation: JointData,
    settings: JointSettings,
    seed: int,
    by_muon: Sequence[nn.Parameter] = (),
    checkpoints: Path | None = None,
) -> History:
    """The loss is the mean over code tokens, plus `correctness_weight` times the tracer's over submissions."""
    size = settings.training.batch_size
    handful = max(1, size // settings.students_per_batch)
    if settings.tracer_learning_rate == 0:
        handful, training, validation = 1, training.frozen(knowledge), validation.frozen(knowledge)

    def shuffled(rng: np.random.Generator) -> Batches:
        order = in_handfuls(training.histories.start[training.rows], handful, rng)
        return Batches(chunks(training.rows[order], size), training.batch)

    # The loop divides the whole loss by tokens, so a submission's correctness must weigh as much as its tokens.
    tokens = training.examples.target_lengths(np.arange(len(training.examples))).sum()
    weight = settings.correctness_weight * float(tokens) / max(1, len(training.rows))
    alignment = generator.align(settings.alignment, knowledge.size)
    return train(
        JointLoss(knowledge, generator, weight, settings.state_dropout),
        shuffled,
        Batches(chunks(validation.rows, size), validation.batch),
        settings.training,
        seed=seed,
        name="joint",
        rates={knowledge: settings.tracer_learning_rate, alignment: settings.alignment_learning_rate},
        by_muon=by_muon,
        checkpoints=checkpoints,
    )
