"""Trajectories as the LSTM's batches. Identical ones become one example, weighed by the students who share it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from okt_core.training.batches import Batches, by_length
from okt_core.trajectories.course import Course
from okt_core.trajectories.lstm import Batch
from okt_core.trajectories.schema import KEY

MIN_SPREAD = 0.1
MAX_WEIGHT = 16  # a commoner trajectory is shared among copies, as one huge gradient would only be clipped


@dataclass(frozen=True)
class Inputs:
    """Every attempt that the LSTM may read, laid end to end."""

    vectors: torch.Tensor  # (programs + 1, size); the first is zeros, for code that has no tree
    programs: torch.Tensor  # (attempts,)
    facts: torch.Tensor  # (attempts, 3), from -1 to 1: the score, whether it is correct, whether it opens a trajectory


def lay_out(course: Course, vectors: pl.DataFrame, max_attempts: int) -> tuple[Inputs, pl.DataFrame]:
    """The inputs, and the trajectories with `start` and `end` in them, and `twin`: a number that equal ones share."""
    attempts = (
        course.attempts.filter(pl.int_range(pl.len(), 0, -1).over(KEY) <= max_attempts)
        .join(vectors.select("code_hash").with_row_index("program", 1), "code_hash", "left", maintain_order="left")
        .select(*KEY, "score", "correct", pl.col("program").fill_null(0), opens=pl.struct(KEY).is_first_distinct())
    )
    paths = attempts.group_by(KEY, maintain_order=True).agg(
        kept=pl.len(), programs="program", scores="score", verdicts="correct"
    )
    rows = course.trajectories.join(paths, KEY, maintain_order="left").with_row_index("twin")
    rows = rows.select(
        *course.trajectories.columns,
        start=pl.col("kept").cum_sum() - pl.col("kept"),
        end=pl.col("kept").cum_sum(),
        twin=pl.first("twin").over("programs", "scores", "verdicts", "next_problem_id"),
    )
    taught = vectors["code_hash"].is_in(course.attempts.filter(split="train")["code_hash"].implode())
    table = torch.tensor(_standardise(vectors["vector"].to_numpy(), taught.to_numpy()))
    inputs = Inputs(
        torch.cat([table.new_zeros(1, table.shape[1]), table]),
        torch.tensor(attempts["program"].to_numpy(), dtype=torch.long),
        2 * torch.tensor(attempts.select("score", "correct", "opens").cast(pl.Float32).to_numpy()) - 1,
    )
    return inputs, rows.with_columns(origin="start")


def _standardise(vectors: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """An encoder's tanh leaves many dimensions nearly constant, and those would drown the rest."""
    return (vectors - vectors[taught].mean(axis=0)) / (vectors[taught].std(axis=0) + MIN_SPREAD)


def carry_across(rows: pl.DataFrame) -> pl.DataFrame:
    """Read each trajectory from its student's very first attempt. No two are then alike."""
    return rows.with_columns(origin=pl.first("start").over("student_id"), twin=pl.int_range(pl.len()))


class Examples:
    """`rows` come from `lay_out`, with each next problem numbered in the column `next_problem`."""

    def __init__(self, inputs: Inputs, rows: pl.DataFrame, shared_out: bool = False) -> None:
        examples = rows.group_by("twin", maintain_order=True).agg(
            pl.first("origin", "start", "end", "next_problem"),
            failures=pl.col("success").not_().sum(),
            successes=pl.sum("success"),
        )
        outcomes = examples.select("failures", "successes").to_numpy().astype(np.float32)
        copies = np.ceil(outcomes.sum(axis=1) / MAX_WEIGHT).clip(1, None if shared_out else 1).astype(int)
        self.inputs = inputs
        self.outcomes = np.repeat(outcomes / copies[:, None], copies, axis=0).astype(np.float32)
        self.twins, origins, starts, self.ends, self.next_problems = (
            np.repeat(examples[name].to_numpy().astype(int), copies)
            for name in ("twin", "origin", "start", "end", "next_problem")
        )
        # Sequence i holds the examples from bounds[i] up to bounds[i + 1].
        self.bounds = np.append(np.flatnonzero(origins == starts), len(starts))
        self.origins = origins[self.bounds[:-1]]
        self.lengths = self.ends[self.bounds[1:] - 1] - self.origins

    def groups(self, size: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
        """Sequences in groups of about `size` trajectories."""
        return by_length(self.lengths, max(1, size * len(self.lengths) // max(1, len(self.ends))), rng)

    def batches(self, size: int, rng: np.random.Generator | None = None) -> Batches:
        return Batches(self.groups(size, rng), self.build)

    def members(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each example in a group of sequences: its sequence's place in the group, and its own index."""
        counts = self.bounds[group + 1] - self.bounds[group]
        places = np.repeat(np.arange(len(group)), counts)
        return places, (self.bounds[group + 1] - counts.cumsum())[places] + np.arange(len(places))

    def build(self, group: np.ndarray) -> Batch:
        places, members = self.members(group)
        origins, lengths = self.origins[group], self.lengths[group]
        attempts = torch.from_numpy(origins[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1))
        targets = places, self.ends[members] - 1 - origins[places], self.next_problems[members], self.outcomes[members]
        inputs = self.inputs
        return Batch(inputs.vectors[inputs.programs[attempts]], inputs.facts[attempts], *map(torch.from_numpy, targets))
