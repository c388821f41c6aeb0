"""What each student's page shows."""

from typing import Any

import polars as pl

from okt_core.logs.schema import EXERCISE_KEY, PASSED
from okt_core.report.listings import MAX_CHARACTERS, diff
from okt_core.settings import Language

BUDGET = 12_000_000  # characters of attempts, shared equally among the pages
MARKUP = 300  # what an attempt costs beside its code
PROGRAMS = 3
TESTS = 5


def student_pages(
    students: pl.DataFrame, submissions: pl.DataFrame, mastery: pl.DataFrame, language: Language
) -> list[dict[str, Any]]:
    """`students` are rows of `standings`."""
    theirs = submissions.join(students, on="student_id", how="semi", maintain_order="left")
    histories = theirs.partition_by("student_id", as_dict=True)
    concepts = mastery.join(students, on="student_id", how="semi").rows_by_key("student_id", named=True)
    pages = []
    for student in students.iter_rows(named=True):
        history = histories[(student["student_id"],)]
        shown = _latest(history, BUDGET // len(students))
        risks = sorted(student["test_risks"] or [], key=lambda risk: -risk["p_fail"])
        page = {
            "programs": _programs(student, history, language),
            "test_risks": risks[:TESTS],
            "mastery": {row["concept"]: row for row in concepts.get(student["student_id"], [])},
            "work": list(shown.rows_by_key(EXERCISE_KEY, named=True, include_key=True).values())[::-1],
            "left_out": len(history) - len(shown),
        }
        pages.append(student | page)
    return pages


def _latest(history: pl.DataFrame, budget: int) -> pl.DataFrame:
    cost = pl.col("code").str.len_chars().clip(upper_bound=MAX_CHARACTERS) + MARKUP
    failed = pl.col("tests").list.eval(pl.element().struct["verdict"] != PASSED).list.sum()
    return history.filter(cost.cum_sum(reverse=True) <= budget).with_columns(
        failed=failed, tests=pl.col("tests").list.len()
    )


def _programs(student: dict[str, Any], history: pl.DataFrame, language: Language) -> list[dict[str, Any]]:
    """The likeliest next programs, each as a change to the last attempt if there is one."""
    if student["problem_id"] is None:
        return []
    attempts = history.filter(cohort=student["cohort"], problem_id=student["problem_id"])["code"]
    return [
        {
            "probability": each["probability"],
            "lines": diff(attempts[-1] if len(attempts) else each["code"], each["code"], language),
        }
        for each in student["candidates"][:PROGRAMS]
    ]
