"""Histories to predict from, with what the neural networks make of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from okt_core.predictor.networks import Networks, Trace


@dataclass(frozen=True)
class Request:
    rows: pl.DataFrame  # whole histories, in order
    problems: pl.DataFrame
    at: np.ndarray  # the rows to predict, in order
    networks: Callable[[], "Networks"]  # called only if they are needed, as they take seconds to load
    seed: int
    classmates: dict[str, int]  # the numbers of those who were training students

    @cached_property
    def trace(self) -> "Trace":
        return self.networks().trace(self.rows, self.problems)

    def write(self, at: np.ndarray, samples: int) -> list[list[str]]:
        """The generator's programs for some of the rows. With 0 samples, the one greedy program."""
        if not len(at):
            return []
        return self.networks().write(self.rows, self.problems, self.trace.states, at, samples, self.seed)


class Forecast(NamedTuple):
    """What a method says of one row."""

    candidates: dict[str, float]  # programs and their probabilities, likeliest first
    logit: float  # of success
    stuck: float  # this chance and the next are conditional on failure
    failing: dict[str, float]  # by test
