"""What each student's page shows."""

import base64
import zlib
from typing import Any

import polars as pl

from okt_core.logs.schema import PASSED, SUBMISSION_KEY
from okt_core.report.course import Course
from okt_core.report.listings import MAX_CHARACTERS, bare, diff
from okt_core.settings import Language
from okt_core.syntax.sitter import is_valid
from okt_core.teaching.work import percent, problem_name, unsolved

ATTEMPTS = 2_000  # of each student, the latest first
UNSOLVED = 10  # problems left behind that are laid out in full
PROGRAMS = 3
TESTS = 5
MESSAGE = 500  # characters of a compiler's message


def student_pages(
    listed: pl.DataFrame, course: Course, submissions: pl.DataFrame, forecasts: pl.DataFrame, language: Language
) -> list[dict[str, Any]]:
    """`listed` are rows of `course.students`."""

    def by_student(table: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
        theirs = table.join(listed, on="student_id", how="semi", maintain_order="left")
        return theirs.rows_by_key("student_id", named=True)

    rows = _described(submissions.join(listed, on="student_id", how="semi", maintain_order="left"))
    histories = rows.partition_by("student_id", as_dict=True)
    latest = by_student(_with_advice(rows, course))
    contacts, coming, mastery = map(by_student, (course.contacts, forecasts, course.mastery))
    pages = []
    for student in listed.iter_rows(named=True):
        name = student["student_id"]
        history = histories[(name,)]
        trends: dict[str, list[dict[str, Any]]] = {}
        for moment in mastery[name]:
            trends.setdefault(moment["concept"], []).append(moment)
        page = {
            "contact": next(iter(contacts[name]), None),
            "latest": [_with_fix(attempt, language) for attempt in latest[name]],
            "forecast": next((_forecast(each, history, language) for each in coming[name]), None),
            "trends": dict(sorted(trends.items(), key=lambda item: item[1][-1]["mastery"])),
            "packed": _packed(history.tail(ATTEMPTS)),
            "left_out": max(0, len(history) - ATTEMPTS),
        }
        pages.append(student | page)
    return pages


def _described(rows: pl.DataFrame) -> pl.DataFrame:
    """With a `caption` that says how each attempt did, and the `failed` tests by name."""
    test = pl.element().struct
    name = (
        pl.when(test["verdict"] == "failed")
        .then(test["test_id"])
        .otherwise(test["test_id"] + " (" + test["verdict"] + ")")
    )
    failed = pl.col("tests").list.eval(name.filter(test["verdict"] != PASSED))
    caption = pl.concat_str(
        pl.format("Attempt {}", "attempt"),
        pl.col("time").dt.strftime("%-d %B, %H:%M"),
        pl.when(~pl.col("compiled")).then(pl.lit("does not compile")),
        pl.when(failed.list.len() > 0).then(
            pl.format("fails {} of {} tests", failed.list.len(), pl.col("tests").list.len())
        ),
        separator=" · ",
        ignore_nulls=True,
    )
    marks = {score: percent(score) for score in rows["score"].unique()}
    names = {problem: problem_name(problem) for problem in rows["problem_id"].unique()}
    return rows.with_columns(
        pl.col("compiler_message").str.head(MESSAGE),
        caption=caption,
        failed=failed,
        mark=pl.col("score").replace_strict(marks, return_dtype=pl.String),
        tone=pl.when("correct")
        .then(pl.lit("passed"))
        .when(score=0)
        .then(pl.lit("failed"))
        .otherwise(pl.lit("partial")),
        problem=pl.col("problem_id").replace_strict(names, return_dtype=pl.String),
    ).drop("tests")


def _with_advice(rows: pl.DataFrame, course: Course) -> pl.DataFrame:
    """Each student's last attempt, and then their last at each problem that they left unsolved."""
    last = rows.filter(pl.col("student_id").is_last_distinct())
    shown = pl.concat([last, unsolved(rows)]).unique(SUBMISSION_KEY).sort("step", descending=True)
    shown = shown.filter(pl.int_range(pl.len()).over("student_id") <= UNSOLVED)
    hints = unsolved(rows).select(*SUBMISSION_KEY, "problem_id").join(course.hints, on=["student_id", "problem_id"])
    named = course.findings.group_by(SUBMISSION_KEY).agg(mistakes="title")
    advice = hints.drop("problem_id", "attempt").with_columns(searched=True)
    for table in (advice, named):
        shown = shown.join(table, on=SUBMISSION_KEY, how="left", maintain_order="left")
    return shown


def _with_fix(attempt: dict[str, Any], language: Language) -> dict[str, Any]:
    return attempt | {"fix": attempt["fixed_code"] and diff(attempt["code"], attempt["fixed_code"], language)}


def _forecast(forecast: dict[str, Any], history: pl.DataFrame, language: Language) -> dict[str, Any]:
    """With the likeliest programs that parse, and which of their lines the last attempt lacks."""
    attempts = history.filter(cohort=forecast["cohort"], problem_id=forecast["problem_id"])["code"]
    programs = []
    for each in forecast["candidates"][:PROGRAMS]:
        if is_valid(each["code"], language):
            code = bare(each["code"], language)
            lines = diff(bare(attempts[-1], language) if len(attempts) else code, code, language)
            same = len(attempts) > 0 and all(kind == "kept" for kind, _ in lines)
            lines = [("new" if kind == "added" else kind, text) for kind, text in lines if kind != "removed"]
            programs.append({"probability": each["probability"], "lines": lines, "same": same})
    risks = sorted(forecast["test_risks"] or [], key=lambda risk: -risk["p_fail"])[:TESTS]
    return forecast | {"programs": programs, "test_risks": risks}


def _packed(history: pl.DataFrame) -> str:
    """Attempts repeat each other, so compressed they take a small part of the room. The page unpacks them."""
    too_long = pl.col("code").str.len_chars() > MAX_CHARACTERS
    code = pl.when(too_long).then(pl.col("code").str.head(MAX_CHARACTERS) + "\n… cut short").otherwise("code")
    rows = history.select("cohort", "problem", "mark", "tone", "caption", "failed", "compiler_message", code=code)
    return base64.b64encode(zlib.compress(rows.write_json().encode())).decode()
