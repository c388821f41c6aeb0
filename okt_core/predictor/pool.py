"""Training students' answers to one problem, ready to be compared with any program."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from okt_core.logs.schema import EXERCISE_KEY, PASSED
from okt_core.predictor.programs import KINDS, Program, f_score, kinds_of, locate, read_program
from okt_core.settings import Language

MAX_ATTEMPTS = 12  # of one student
RARE = 0.02  # a feature that a smaller share of the answers has is not worth following

Verdicts = list[dict[str, str]] | None


class Pool:
    """Every array has a row for each answer."""

    def __init__(self, answers: pl.DataFrame, language: Language, borrowed: bool = False) -> None:
        position = pl.int_range(pl.len()).over(EXERCISE_KEY)
        answers = answers.filter(position < MAX_ATTEMPTS).with_columns(
            first=position == 0, final=position == position.max().over(EXERCISE_KEY)
        )
        self.borrowed = borrowed  # whether these are answers to other problems, standing in for an unseen one
        self.owners = answers["classmate"].to_numpy()
        self.seats = answers["seat"].to_numpy()
        self.attempts = answers["attempt"].to_numpy()
        self.scores = answers["score"].cast(pl.Float32).to_numpy()
        self.correct = answers["correct"].to_numpy()
        self.parsed = answers["parsed"].to_numpy()
        self.stuck = answers["stuck"].cast(pl.Float32).to_numpy()  # NaN where unknown
        self.first = answers["first"].to_numpy()
        self.final = answers["final"].to_numpy()
        self.before = np.arange(len(answers)) - ~self.first  # the attempt that each followed, or else itself

        tests = answers["tests"].to_list()
        named = [] if borrowed else [test["test_id"] for verdicts in tests for test in verdicts or []]
        self.test_ids = list(dict.fromkeys(named))
        self.failures = np.stack([self.failed(verdicts) for verdicts in tests])

        self.programs = [read_program(code, language) for code in answers["code"]]
        self.sizes = np.stack([program.sizes for program in self.programs])
        each = [program.features for program in self.programs]
        self.features, columns = np.unique(np.concatenate(each), return_inverse=True)
        rows, columns = np.repeat(np.arange(len(each), dtype=np.int32), [*map(len, each)]), columns.astype(np.int32)
        ones, kinds = np.ones(len(rows), np.float32), kinds_of(self.features).astype(np.int32)
        self.matrix = sparse.csr_array((ones, (rows, columns)), shape=(len(each), len(self.features)))
        # By feature, with a column for each answer and kind, so that one product gives the matches of every kind.
        self._postings = sparse.csr_array(
            (ones, (columns, rows * KINDS + kinds[columns])), shape=(len(self.features), len(each) * KINDS)
        )

    def __len__(self) -> int:
        return len(self.programs)

    def failed(self, verdicts: Verdicts) -> np.ndarray:
        """For each of the problem's tests: 1 if it failed, 0 if it passed, NaN if the log does not say."""
        outcomes = {test["test_id"]: test["verdict"] != PASSED for test in verdicts or []}
        return np.array([outcomes.get(test_id, np.nan) for test_id in self.test_ids], np.float32)

    def matches(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over the `features` that each answer has: (answers, KINDS)."""
        places, found = locate(self.features, features)
        return (values[found].astype(np.float32) @ self._postings[places[found]]).reshape(-1, KINDS)

    def closeness(self, program: Program) -> np.ndarray:
        return f_score(self.matches(program.features, np.ones(len(program.features))), self.sizes, program.sizes)

    def rates(self, weights: np.ndarray) -> np.ndarray:
        """The weighted share of the answers that have each feature: (..., answers) to (..., features)."""
        return (weights / (weights.sum(axis=-1, keepdims=True) + 1e-9)).astype(np.float32) @ self.matrix

    @cached_property
    def common(self) -> tuple[np.ndarray, np.ndarray]:
        """The features that are not rare in first and final answers, and their rates."""
        rates = self.rates(self.first * 1.0 + self.final)
        return self.features[rates > RARE], rates[rates > RARE]

    @cached_property
    def centrality(self) -> np.ndarray:
        """Each answer's closeness to a typical one."""
        return f_score(self.matches(*self.common), self.sizes, self.sizes[self.first | self.final].mean(axis=0))

    @cached_property
    def kernel(self) -> np.ndarray:
        """Every answer's closeness to every other."""
        return np.stack([self.closeness(program) for program in self.programs])
