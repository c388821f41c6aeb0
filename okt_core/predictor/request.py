"""Histories to predict from, with the index to predict with and what the neural networks make of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from okt_core.predictor.networks import Networks
from okt_core.predictor.retrieval.index import Index
from okt_core.tracers.trace import Trace


@dataclass(frozen=True)
class Request:
    rows: pl.DataFrame  # whole histories, in order, with the `classmate` number of each student who is in the index
    problems: pl.DataFrame
    at: np.ndarray  # the rows to predict, in order
    index: Index
    networks: Networks
    seed: int

    @property
    def kinds(self) -> np.ndarray:
        """Of the rows to predict: each has its own tuning."""
        return np.where(self.rows["attempt"][self.at] == 1, "first", "edit")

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
