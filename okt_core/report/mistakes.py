"""A problem's commonest mistakes: failing submissions, grouped by how they fail."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from okt_core.bags import ngrams, overlap
from okt_core.evaluation.similarity import similarity
from okt_core.logs.schema import EXERCISE_KEY, PASSED
from okt_core.report.listings import Lines, clip, diff
from okt_core.settings import Language
from okt_core.syntax.lexer import lex

SHOWN = 3
SYMPTOMS = 6  # the commonest are examined
COMPARED = 300  # programs with one symptom
ALIKE = 0.6  # the overlap of token pairs at which two programs count as similar
MIN_STUDENTS = 2


class Mistake(NamedTuple):
    students: int
    compiles: bool
    tests: list[str] | None  # those it fails; None where tests cannot tell it from other mistakes
    score: float
    example: Lines
    fixed: bool  # whether the example shows the change that made it pass


def commonest_mistakes(rows: pl.DataFrame, language: Language) -> list[Mistake]:
    """`rows` are all the submissions to one problem."""
    failures = _failures(rows).unique(["symptom", "student_id"], keep="last", maintain_order=True)
    symptoms = sorted(failures.partition_by("symptom"), key=len, reverse=True)[:SYMPTOMS]
    mistakes = [mistake for same in symptoms for mistake in _mistakes(same, language)]
    shared = sorted((each for each in mistakes if each.students >= MIN_STUDENTS), key=lambda each: -each.students)
    # Compile errors are many different mistakes, and together would head every list.
    return [each for each in shared if each.compiles][:SHOWN] + [each for each in shared if not each.compiles]


def _failures(rows: pl.DataFrame) -> pl.DataFrame:
    test = pl.element().struct
    failed = pl.col("tests").list.eval(test["test_id"].filter(test["verdict"] != PASSED)).list.sort()
    compiles = pl.col("compiled").fill_null(True)
    # Failing every test says no more than the score does.
    tests = pl.when(compiles & failed.list.len().is_between(0, pl.col("tests").list.len(), closed="none")).then(failed)
    score = pl.when(tests.is_null() & compiles).then(pl.col("score").round(2))
    return rows.with_columns(
        symptom=pl.struct(compiles=compiles, tests=tests.list.join("\n"), score=score),
        compiles=compiles,
        tests=tests,
        fix=pl.when("correct").then("code").shift(-1).over(EXERCISE_KEY),
    ).filter(~pl.col("correct"), pl.col("code").str.strip_chars() != "")


def _mistakes(same: pl.DataFrame, language: Language) -> Iterator[Mistake]:
    """Submissions with one symptom are one mistake, unless that is only a score: then their code must be alike too."""
    compiles, tests, score = same["compiles", "tests", "score"].row(0)
    if tests or not compiles:
        typical = _closeness(same.head(COMPARED), language).mean(axis=0)
        ordered = tests and sorted(tests, key=lambda name: (len(name), name))  # 9 before 10
        yield Mistake(len(same), compiles, ordered, score, *_example(same.head(COMPARED), typical, language))
        return
    closeness = _closeness(same, language)
    alike = closeness >= ALIKE
    for _ in range(SHOWN):
        members = np.flatnonzero(alike[:, alike.sum(axis=0).argmax()])
        shortlist = members[members < COMPARED]
        if not len(shortlist):
            return
        typical = closeness[np.ix_(members, shortlist)].mean(axis=0)
        yield Mistake(len(members), compiles, tests, score, *_example(same[shortlist], typical, language))
        alike[members] = alike[:, shortlist] = False


def _closeness(rows: pl.DataFrame, language: Language) -> np.ndarray:
    """Of every program to each of the first few."""
    bags = [list(ngrams(lex(clip(code), language).tokens, 2)) for code in rows["code"]]
    return overlap(bags, bags[:COMPARED])


def _example(rows: pl.DataFrame, typical: np.ndarray, language: Language) -> tuple[Lines, bool]:
    """A typical program, best of all one that a small change then mended."""
    pairs = rows["code", "fix"].rows()
    mended = [similarity(clip(code), clip(fix)) if fix else 0 for code, fix in pairs]
    code, fix = pairs[np.argmax(typical + 2 * np.array(mended))]
    return diff(code, fix or code, language), fix is not None
