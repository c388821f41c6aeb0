"""What is known of one student before a submission. Rows go in one at a time, so nothing later can show."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from okt_core.predictor.retrieval.index import NOBODY, Index
from okt_core.predictor.retrieval.pool import Pool
from okt_core.predictor.retrieval.programs import Program, locate, read_program
from okt_core.predictor.scorers import Features, named

REMEMBERED_EXERCISES = 24
REMEMBERED_ATTEMPTS = 3
VIEWS = ("all", "recent", "related")  # ways to weigh a student's other exercises
MEASURES = ("broad", "sharp")  # of similarity to an author: the second heeds only nearly identical answers
MARGINS = ("success", "score", "length", "copied")  # over classmates, and whether one of them wrote the same
SHARPNESS = 12

Row = dict[str, Any]


@dataclass(eq=False)
class Attempt:
    row: Row
    index: Index
    author: int  # the student's own place in the index, or NOBODY

    @cached_property
    def program(self) -> Program:
        return read_program(self.row["code"], self.index.language)

    @cached_property
    def similarity(self) -> np.ndarray:
        """To each of the answers to its problem, and 0 to the student's own."""
        pool = self.index.pool(self.row["problem_id"])
        return pool.similarity(self.program) * (pool.authors != self.author)

    @cached_property
    def among_firsts(self) -> tuple[np.ndarray, np.ndarray]:
        """Beside classmates' first attempts: how much more each author's is like it than most, and its MARGINS."""
        pool = self.index.pool(self.row["problem_id"], firsts=True)
        peers, likeness = pool.authors != self.author, np.zeros((len(MEASURES), len(self.index.authors)), np.float32)
        if not (count := peers.sum()):
            return likeness, np.zeros(len(MARGINS))
        near = pool.similarity(self.program)[peers]
        centred, sharp = near - near.sum() / count, np.exp(SHARPNESS * near)
        broad = centred / (np.sqrt(centred @ centred / count) + 0.01)
        likeness[:, pool.authors[peers]] = broad, np.log((1 + sharp * count / sharp.sum()) / 2)
        own = self.row["correct"], self.row["score"], np.log1p(self.program.sizes[0])
        usual = np.array([pool.correct, pool.scores, np.log1p(pool.sizes[:, 0])]) @ peers / count
        return likeness, np.array([*(own - usual), near.max() > 0.99])


@dataclass(frozen=True, eq=False)
class Profile:
    """A student's work on other problems, as it bears on this one."""

    index: Index
    problem: str
    firsts: list[Attempt]  # the first attempt at each, latest last

    @cached_property
    def views(self) -> np.ndarray:
        """The weights of `firsts` in a mean that is drawn toward 0: (VIEWS, firsts)."""
        related = np.array([self.index.relatedness(first.row["problem_id"], self.problem) for first in self.firsts])
        age = np.arange(len(related))[::-1]
        weights = np.array([age**0, 0.6**age, (related / related.max(initial=0.01)) ** 3], np.float32)
        return weights / (weights.sum(axis=1, keepdims=True) + 1)

    @cached_property
    def margins(self) -> Features:
        means = self.views @ np.reshape([first.among_firsts[1] for first in self.firsts], (-1, len(MARGINS)))
        return named("margin", product(VIEWS, MARGINS), means.ravel())

    @cached_property
    def likeness(self) -> Features:
        """To the author of each of the problem's answers."""
        shape = len(self.firsts), len(MEASURES), len(self.index.authors)
        each = np.reshape([first.among_firsts[0] for first in self.firsts], shape)
        means = np.tensordot(self.views, each, 1)[..., self.index.pool(self.problem).authors]
        return named("author", product(VIEWS, MEASURES), np.concat(means))

    @cached_property
    def usage(self) -> np.ndarray:
        """How often the student wrote each of the problem's terms, and a typical classmate did: (2, VIEWS, terms)."""
        terms = self.index.pool(self.problem).terms
        usage = np.zeros((2, len(self.firsts), len(terms)), np.float32)
        for used, usual, first in zip(*usage, self.firsts, strict=True):
            places, found = locate(terms, first.program.terms)
            columns, rates = self.index.usual(first.row["problem_id"], self.problem)
            used[places[found]], usual[columns] = 1, rates
        return (len(self.firsts) + 1) * self.views @ usage


@dataclass(frozen=True, eq=False)
class Situation:
    """A student who is about to submit."""

    row: Row  # what they then submitted, which only fitting may read
    profile: Profile
    pool: Pool
    others: np.ndarray  # which of the pool's answers are not this student's own
    attempts: list[Attempt]  # at this exercise: the first, and the latest few

    @property
    def kind(self) -> str:
        """Each kind of submission has models of its own."""
        return "edit" if self.attempts else "first"

    @cached_property
    def same_outcome(self) -> np.ndarray:
        """For each answer, how nearly it passed the same tests as the student's last attempt, from 0 to 1."""
        pool, last = self.pool, self.attempts[-1].row
        difference = np.abs(pool.scores - last["score"])
        if pool.test_ids:
            by_test = np.abs(pool.failures - pool.failed(last["tests"])).mean(axis=1)
            difference = np.where(np.isnan(by_test), difference + 0.05, by_test)
        return np.exp(-15 * difference)


def situations(index: Index, rows: pl.DataFrame, wanted: np.ndarray) -> Iterator[Situation]:
    """The situation before each wanted row of whole histories. A student's `classmate` number masks their answers."""
    student, asked = None, set(wanted.tolist())
    for at, row in enumerate(rows.iter_rows(named=True)):
        if row["student_id"] != student:
            student, author, current = row["student_id"], index.authors.get(row["classmate"], NOBODY), None
            exercises: dict[tuple[str, str], list[Attempt]] = {}
        key = row["cohort"], row["problem_id"]
        attempts = exercises.pop(key, [])
        if key != current:
            current, profile = key, None
        if at in asked:
            pool = index.pool(row["problem_id"])
            firsts = [each[0] for each in exercises.values()][-REMEMBERED_EXERCISES:]
            profile = profile or Profile(index, row["problem_id"], firsts)
            yield Situation(row, profile, pool, pool.authors != author, attempts)
        exercises[key] = [*attempts[:1], *attempts[1:][1 - REMEMBERED_ATTEMPTS :], Attempt(row, index, author)]
