"""Classmates' answers to one problem, ready to be compared with any program."""

from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy import sparse

from okt_core.bags import incidence
from okt_core.logs.schema import PASSED
from okt_core.predictor.retrieval.programs import KINDS, Program, f_score, locate, read_program
from okt_core.settings import Language

EARLIEST, LATEST = 10, 2  # of one student's attempts, how many are kept from each end
RARE = 0.02  # a term that a smaller share of the answers has is not worth following

Verdicts = list[dict[str, str]] | None


class Pool:
    """Every array has a row for each answer. There may be none."""

    def __init__(self, answers: pl.DataFrame, language: Language) -> None:
        position, size = pl.int_range(pl.len()).over("classmate", "cohort"), pl.len().over("classmate", "cohort")
        answers = answers.with_columns(position=position, first=position == 0, final=position == size - 1)
        answers = answers.filter((position < EARLIEST) | (position >= size - LATEST))
        self.authors = answers["author"].to_numpy()
        self.attempts = answers["attempt"].to_numpy()
        self.scores = answers["score"].cast(pl.Float32).to_numpy()
        self.correct = answers["correct"].to_numpy()
        self.stuck = answers["stuck"].cast(pl.Float32).to_numpy()  # NaN where unknown
        self.first = answers["first"].to_numpy()
        self.final = answers["final"].to_numpy()
        self.follows = (answers["position"].diff() == 1).fill_null(False).to_numpy()  # on the answer before it
        self.before = np.arange(len(answers)) - self.follows  # the attempt that each followed, or else itself
        self._tests = answers["tests"]

        self.programs = [read_program(code, language) for code in answers["code"]]  # show only `uncommented`
        self.sizes = np.array([program.sizes for program in self.programs], np.float32).reshape(-1, KINDS)
        self.terms, self.matrix = incidence([program.terms for program in self.programs])
        # The same entries with a row for each answer and kind, so that one product gives the matches of every kind.
        starts = np.cumulative_sum(self.sizes.ravel(), dtype=np.int32, include_initial=True)
        self._by_kind = sparse.csr_array(
            (self.matrix.data, self.matrix.indices, starts), (self.sizes.size, len(self.terms))
        )
        self.similarity = lru_cache(maxsize=2048)(self._similarity)  # students repeat one another

    def __len__(self) -> int:
        return len(self.programs)

    @cached_property
    def test_ids(self) -> list[str]:
        return self._tests.explode().struct["test_id"].drop_nulls().unique(maintain_order=True).to_list()

    @cached_property
    def failures(self) -> np.ndarray:
        """`failed` for each answer: (answers, tests)."""
        return np.array([*map(self.failed, self._tests.to_list())], np.float32).reshape(len(self), len(self.test_ids))

    def failed(self, verdicts: Verdicts) -> np.ndarray:
        """For each of the problem's tests: 1 if it failed, 0 if it passed, NaN if the log does not say."""
        outcomes = {test["test_id"]: test["verdict"] != PASSED for test in verdicts or []}
        return np.array([outcomes.get(test_id, np.nan) for test_id in self.test_ids], np.float32)

    def matches(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over the `terms` that each answer has: (answers, KINDS)."""
        places, found = locate(self.terms, terms)
        vector = np.zeros(len(self.terms), np.float32)
        vector[places[found]] = values[found]
        return (self._by_kind @ vector).reshape(-1, KINDS)

    def _similarity(self, program: Program) -> np.ndarray:
        return f_score(self.matches(program.terms, np.ones(len(program.terms))), self.sizes, program.sizes)

    def rates(self, weights: np.ndarray) -> np.ndarray:
        """The weighted share of the answers that have each term: (..., answers) to (..., terms)."""
        return (weights / (weights.sum(axis=-1, keepdims=True) + 1e-9)).astype(np.float32) @ self.matrix

    @cached_property
    def common(self) -> tuple[np.ndarray, np.ndarray]:
        """The terms that are not rare in first and final answers, and their rates."""
        rates = self.rates(self.first * 1.0 + self.final)
        return self.terms[rates > RARE], rates[rates > RARE]

    @cached_property
    def kernel(self) -> np.ndarray:
        """Each answer's similarity to each."""
        return np.stack([*map(self.similarity, self.programs)])

    @cached_property
    def nearness(self) -> np.ndarray:
        """The same, but hardly above 0 except for answers that are much alike."""
        return np.exp(8 * (self.kernel - 1))

    @cached_property
    def centrality(self) -> np.ndarray:
        """Each answer's similarity to a typical one."""
        return f_score(self.matches(*self.common), self.sizes, self.sizes[self.first | self.final].mean(axis=0))
