"""Classmates' answers, as a pool for each problem."""

from functools import cache, cached_property
from typing import Self

import numpy as np
import polars as pl

from okt_core.predictor.retrieval.pool import Pool
from okt_core.predictor.retrieval.programs import locate, read_program
from okt_core.predictor.retrieval.restyle import Habits, habits_of
from okt_core.settings import Language

NOBODY = -1
STYLE_SAMPLE = 300  # answers from which the class's layout is learned
THINNED = (2, 60)  # the fewest and the most classmates that a thinned problem keeps


class Index:
    """`answers` are rows as `predictor.classmates` keeps them. Each pool is built when it is first needed."""

    def __init__(self, answers: pl.DataFrame, language: Language) -> None:
        # Classmates' numbers run to the size of the whole class. Authors count only those whose answers were kept.
        self.answers = answers.with_columns(author=pl.col("classmate").rank("dense").cast(pl.Int32) - 1)
        self.authors: dict[int | None, int] = dict(self.answers.select("classmate", "author").unique().iter_rows())
        self.language = language
        self._pools: dict[tuple[str, bool], Pool] = {}
        self.relatedness, self.usual = cache(self._relatedness), cache(self._usual)

    def __reduce__(self) -> tuple:
        """A worker is sent the answers alone, and builds its own pools."""
        return Index, (self.answers, self.language)

    def pool(self, problem: str, firsts: bool = False) -> Pool:
        """All the answers to a problem, or only each classmate's first."""
        if (problem, firsts) not in self._pools:
            answers = self.answers.filter(problem_id=problem)
            kept = answers.filter(pl.struct("classmate", "cohort").is_first_distinct()) if firsts else answers
            self._pools[problem, firsts] = Pool(kept, self.language)
        return self._pools[problem, firsts]

    def thinned(self, problems: list[str], rng: np.random.Generator) -> Self:
        """The index as if few classmates had come to those problems yet."""
        counts = np.exp(rng.uniform(*np.log(THINNED).tolist(), size=len(problems))).round()
        kept = pl.col("problem_id").replace_strict(problems, counts, default=np.inf, return_dtype=pl.Float64)
        turn = pl.lit(pl.Series(rng.permutation(len(self.authors)))).gather(pl.col("author"))
        answers = self.answers.with_columns(turn=turn).filter(pl.col("turn").rank("dense").over("problem_id") <= kept)
        return type(self)(answers.drop("turn"), self.language)

    def _relatedness(self, one: str, other: str) -> float:
        """How far the usual first answers to two problems overlap."""
        (terms, rates), (other_terms, other_rates) = (self.pool(each, firsts=True).common for each in (one, other))
        places, found = locate(other_terms, terms)
        return float(
            2 * np.minimum(rates[found], other_rates[places[found]]).sum() / (rates.sum() + other_rates.sum() + 1)
        )

    def _usual(self, other: str, problem: str) -> tuple[np.ndarray, np.ndarray]:
        """Which of a problem's terms are common in first answers to another, and their rates there."""
        terms, rates = self.pool(other, firsts=True).common
        places, found = locate(self.pool(problem).terms, terms)
        return places[found], rates[found]

    @cached_property
    def layout_habits(self) -> Habits:
        codes = self.answers["code"].gather_every(len(self.answers) // STYLE_SAMPLE + 1)
        return habits_of([read_program(code, self.language) for code in codes], memory=1)
