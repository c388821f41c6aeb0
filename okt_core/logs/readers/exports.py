"""One export, from the flat table that every reader gives to typed rows."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from okt_core.logs.cells.columns import LOG_NAMES, identifier, plain, qualified_problem
from okt_core.logs.cells.scores import as_fraction, number, read_outcomes
from okt_core.logs.cells.times import read_times
from okt_core.logs.prompts import listed_concepts
from okt_core.logs.schema import PASSED, SUBMISSIONS
from okt_core.logs.settings import LogSettings

MAX_CODE_LENGTH = 100_000
# Reasons for which several readers set a row aside.
NOT_GRADED = "saved but not graded"
NO_CODE_ASKED = "question without code"
CODE_REPLACED = "earlier attempt, exported without code"


class Export(NamedTuple):
    """`rows` has `row`, text under the names of the roles, and a `reason` on rows that are no submissions."""

    path: Path
    layout: str
    columns: dict[str, str]  # where each role came from, for `okt check` to show
    rows: pl.DataFrame
    in_points: bool = False  # so a score of 1 need not be full marks
    order_is_global: bool = False  # and so outranks the clock


def type_rows(export: Export, settings: LogSettings) -> pl.DataFrame:
    """Scores stay as `points`, since their scale is decided for the whole log."""
    rows = export.rows.with_columns(
        pl.lit(None, pl.String).alias(role) for role in (*LOG_NAMES, "reason") if role not in export.rows.columns
    )
    rows = rows.with_columns(scaled=pl.col("max_score").is_null().all(), as_written="time")
    rows = read_outcomes(_with_position(rows, export, settings), settings, export.path)
    rows = rows.with_columns(identifier(role) for role in ("student", "problem", "assignment", "cohort"))
    code = pl.col("code")
    return rows.select(
        *("row", "event_id", "as_written", "time", "moment", "order", "cohort", "problem", "assignment", "prompt"),
        *("written", "points", "maximum", "scaled", "garbled", "correct", "compiled", "compiler_message"),
        tests=pl.col("tests") if rows.schema["tests"] == SUBMISSIONS["tests"] else pl.lit(None, SUBMISSIONS["tests"]),
        concepts=listed_concepts(rows),
        student_id="student",
        problem_id=qualified_problem(),
        code=code.str.replace_all(r"\r\n?", "\n") if rows["code"].str.contains("\r", literal=True).any() else code,
        file=pl.lit(export.path.as_posix()),
        in_points=export.in_points,
        unique_ids=plain(export.columns.get("student", "")) == "subjectid",  # ProgSnap2, or a table made from it
        reason=pl.coalesce("reason", first_of(_exclusions())),
        unreadable=first_of(_faults()),
    )


def _with_position(rows: pl.DataFrame, export: Export, settings: LogSettings) -> pl.DataFrame:
    """`moment` is the time by which a row is sorted."""
    time, clock, order = pl.col("time"), pl.col("clock"), pl.col("order")
    if rows["clock"].count():
        day = time.str.replace(r"[ T]00:00:00(\.0+)?$", "")  # as a spreadsheet or a frame holds a date
        day = pl.when(day.str.contains(":").any()).then(time).otherwise(day)
        apart = ~day.str.contains(":") & clock.str.contains(r"^\d{1,2}:\d\d")
        rows = rows.with_columns(time=pl.when(apart).then(day + " " + clock).otherwise(time))
    times = read_times(rows, settings.time_format, export.path)
    # Numbers that are no dates, such as seconds into a session, still give an order.
    order = number(order, ".") if times.count() else number(order, ".").fill_null(number(time))
    rows = rows.with_columns(time=times, order=order)
    if export.order_is_global and not rows["order"].has_nulls():
        rising = time.cum_max().forward_fill().backward_fill().over("student", order_by="order")
        return rows.with_columns(moment=rising)
    return rows.with_columns(moment=time)


def _exclusions() -> dict[str, pl.Expr]:
    """Rows that were read, and are of no use."""
    return {
        # Such as a row of totals.
        "no problem": pl.col("problem").is_null() & (pl.col("code").fill_null("") == ""),
        "no student": pl.col("student").is_null() & (pl.col("code").fill_null("") == ""),
        NOT_GRADED: pl.col("ungraded"),
        f"code longer than {MAX_CODE_LENGTH:,} characters": pl.col("code").str.len_chars() > MAX_CODE_LENGTH,
        # FalconCode's mark for a trial run. If no other row fails, it more likely marks a failure.
        "run but not submitted": (pl.col("points") == -1)
        & (pl.col("points").filter(pl.col("points") >= 0).n_unique() > 1),
    }


def _faults() -> dict[str, pl.Expr]:
    timed = pl.col("time").count() > 0
    return {
        "no student": pl.col("student").is_null(),
        "no problem": pl.col("problem").is_null(),
        "no readable time": timed & pl.col("moment").is_null(),
        "no readable time or order": ~timed & pl.col("order").is_null(),
        "no code": pl.col("code").is_null(),
    }


def first_of(reasons: dict[str, pl.Expr]) -> pl.Expr:
    """In each row, the first reason that applies."""
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())


def with_scores(rows: pl.DataFrame, full_marks: float | None) -> pl.DataFrame:
    """Typed rows with a `score` from 0 to 1, and a `reason` on all that cannot be used."""
    correct, score = pl.col("correct"), pl.col("score")
    passed = pl.col("tests").list.eval(pl.element().struct.field("verdict") == PASSED).list.mean()
    implied = pl.coalesce(pl.when(correct).then(1.0), passed, pl.when(~correct | ~pl.col("compiled")).then(0.0))
    stated = pl.col("points").is_not_null() | pl.col("garbled")
    rows = rows.with_columns(score=as_fraction(full_marks))
    if rows["score"].has_nulls():
        rows = rows.with_columns(score=pl.when(stated).then(score).otherwise(implied))
    unscored = {
        "no score": score.is_null() & pl.col("written").is_null(),
        "score unreadable or out of range": score.is_null(),
    }
    unreadable = pl.when(pl.col("reason").is_null()).then(pl.coalesce("unreadable", first_of(unscored)))
    return rows.with_columns(
        correct=correct.fill_null(score >= 1 - 1e-9), unreadable=unreadable, reason=pl.coalesce("reason", unreadable)
    )
