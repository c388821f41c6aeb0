"""Histories to predict from, with what the neural networks make of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from okt_core.predictor.networks import Networks, Trace


@dataclass(frozen=True)
class Request:
    rows: pl.DataFrame  # whole histories, in order
    problems: pl.DataFrame
    at: np.ndarray  # the rows to predict, in order
    networks: Networks
    seed: int
    classmates: dict[str, int]  # the numbers of those who were training students

    @cached_property
    def trace(self) -> Trace:
        return self.networks.trace(self.rows, self.problems)

    def write(self, at: np.ndarray, samples: int) -> list[list[str]]:
        """The generator's programs for some of the rows. With 0 samples, the one greedy program."""
        if not len(at):
            return []
        return self.networks.writer.write(self.rows, self.problems, self.trace.states, at, samples, self.seed)

    def loss(self) -> pl.DataFrame:
        """The generator's, on each row to predict."""
        return self.networks.writer.loss(self.rows, self.problems, self.trace.states, self.at)

    def parts(self, size: int) -> Iterator[Self]:
        """Whole students, with about `size` rows to predict in each part. Their networks are left unloaded."""
        students = np.flatnonzero(self.rows["student_id"].is_first_distinct())
        cuts = np.unique(students[np.searchsorted(students, self.at[::size], side="right") - 1])
        for start, end in pairwise([*cuts.tolist(), len(self.rows)]):
            at = self.at[slice(*np.searchsorted(self.at, [start, end]))]
            yield replace(self, rows=self.rows[start:end], at=at - start, networks=replace(self.networks))


class Forecast(NamedTuple):
    """What a method says of one row."""

    candidates: dict[str, float]  # programs and their probabilities, likeliest first
    logit: float  # of success
    stuck: float  # this chance and the next are conditional on failure
    failing: dict[str, float]  # by test
