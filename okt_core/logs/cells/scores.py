"""Scores on any scale, as fractions."""

from pathlib import Path

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import for_distinct
from okt_core.logs.cells.verdicts import is_compile_error, is_ungraded, truth
from okt_core.logs.settings import LogSettings

_SURELY_DECIMAL = r"#(\d{1,2}|\d{4,})\b|\b0#\d|\d{4}#\d"  # with # for the mark: what cannot be a group of thousands
MOST_EXTRA_CREDIT = 2.0
_STUDENTS_AT_A_CEILING = 3
_ASK = "Set log.max_score to full marks: 1 for fractions, 100 for percentages, or by problem, as {{a: 5, b: 20}}."


def number(text: pl.Expr, decimal_mark: str | None = None) -> pl.Expr:
    """With no mark given, a point or a comma marks decimals, and nothing marks thousands."""
    text = text.str.normalize("NFKC").str.replace_all(r"\s", "")
    if decimal_mark:
        text = text.str.replace_all(rf"[{',' if decimal_mark == '.' else '.'}](\d{{3}})\b", "${1}")
    value = text.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"]).cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def read_outcomes(rows: pl.DataFrame, settings: LogSettings, source: Path) -> pl.DataFrame:
    """Adds `points` and, where it is stated, their `maximum`. `correct` and `compiled` become true, false or null."""
    cells = ["score", "max_score", "correct", "test_count", "status", "compiled"]
    return for_distinct(rows, cells, lambda distinct: _outcomes(distinct, settings, source))


def _outcomes(rows: pl.DataFrame, settings: LogSettings, source: Path) -> pl.DataFrame:
    score, correct, status = pl.col("score"), pl.col("correct"), pl.col("status")
    # A column called "passed" may count tests, as 3/5 or as 3.
    counts = (number(correct) > 1).any() | (number(correct).is_not_null() & pl.col("test_count").is_not_null()).any()
    shares = counts | correct.str.contains(r"\d\s*(/|%| of )|^0?[.,]\d*[1-9]").any()
    # Beside a score, a status of "ok" may mean only that the program ran.
    alone = score.is_null().all() & correct.is_null().all()
    rows = rows.with_columns(
        written=pl.coalesce(score, correct, status),
        score=pl.when(shares, score.is_null().all()).then(correct).otherwise(score).str.replace(" (out )?of ", "/"),
        max_score=pl.when(counts, score.is_null().all())
        .then(pl.coalesce("test_count", "max_score"))
        .otherwise("max_score"),
        correct=pl.when(~shares).then(pl.when(alone).then(status).otherwise(correct)),
    )
    mark, written = settings.decimal_mark or _decimal_mark(rows, source), pl.col("written")
    points = number(score.str.extract(r"^([^%/]*)(?:%|/.*)?$"), mark)
    worded = pl.when(score.is_not_null()).then(truth(score)).when(~truth(status)).then(False)
    not_compiled = pl.any_horizontal(is_compile_error(cell) for cell in (score, correct, status))
    return rows.select(
        "written",
        points=points,
        maximum=pl.coalesce(
            pl.when(score.str.ends_with("%")).then(100.0),
            number(score.str.extract(r"/(.*)$"), mark),
            number(pl.col("max_score"), mark),
            pl.lit(None if isinstance(settings.max_score, dict) else settings.max_score, pl.Float64),
        ),
        garbled=score.is_not_null() & points.is_null() & worded.is_null(),
        correct=truth(correct).fill_null(pl.when(points.is_null()).then(worded)),
        compiled=truth(pl.col("compiled")).fill_null(pl.when(not_compiled).then(False)),
        ungraded=is_ungraded(written),
    )


def _decimal_mark(rows: pl.DataFrame, source: Path) -> str | None:
    """The mark that the scores show to be decimal, if just one is."""
    cells = rows.unpivot(["score", "max_score"], index="row").drop_nulls()
    shown = [mark for mark in ".," if cells["value"].str.contains(_SURELY_DECIMAL.replace("#", f"[{mark}]")).any()]
    commas = cells.filter(pl.col("value").str.contains(r"\d,\d"))
    if commas.height and not shown:
        raise OktError(
            f"{source}, row {commas['row'][0]}: the score {commas['value'][0]!r} is ambiguous: the comma could mark "
            'decimals or thousands. Set log.decimal_mark to "," or ".".'
        )
    return shown[0] if len(shown) == 1 else None


def as_fraction(full_marks: float | None) -> pl.Expr:
    """From 0 to 1, null where the points are out of range. Extra credit counts as full marks."""
    points = pl.col("points")
    share = points / pl.col("maximum").fill_null(pl.when("scaled").then(pl.lit(full_marks, pl.Float64)))
    return pl.when(points == 0).then(0.0).when(share.is_between(0, MOST_EXTRA_CREDIT)).then(share.clip(0, 1))


def decide_full_marks(rows: pl.DataFrame, decided: float | None) -> float | None:
    """One scale for all of a log's scores that come with no maximum: fractions, or plainly percentages.

    `decided` is what an earlier export of this log showed. `in_points` marks scores that cannot be fractions.
    """
    points = pl.col("points")
    bare = rows.select("file", "row", "student_id", "problem_id", "points", "in_points", "maximum", "scaled", "reason")
    bare = bare.filter("scaled", pl.col("maximum", "reason").is_null(), points > 0)
    if bare.is_empty():
        return decided
    top = bare.row(bare["points"].arg_max() or 0, named=True)
    if top["points"] <= 1:
        if decided == 100:
            raise _unclear(bare, "Earlier exports were read as percentages, but no score in this one is above 1.")
        if (named := bare.filter("in_points")).height:
            raise _unclear(named, "The scores are points, and none is above 1, which need not be full marks.")
        return 1.0
    if decided == 100:
        return decided
    if decided == 1:
        raise _unclear(bare.filter(points > 1), "Earlier exports were read as fractions, but this score is {points:g}.")
    doubt = "The best score on problem {problem_id} is {points:g}, which could be points or a percentage."
    if top["points"] != 100:
        raise _unclear(bare.filter(points == top["points"]), doubt)
    best = bare.filter(points == points.max().over("problem_id"), points < 100)
    if (capped := best.filter(pl.col("student_id").n_unique().over("problem_id") >= _STUDENTS_AT_A_CEILING)).height:
        raise _unclear(capped, doubt)
    if (low := bare.filter(points.max().over("file") <= 1)).height:
        raise _unclear(low, "No score in this file is above 1, but those of another go up to 100.")
    return 100.0


def _unclear(rows: pl.DataFrame, cause: str) -> OktError:
    message = f"{{file}}, row {{row}}: the score scale is ambiguous. {cause} {_ASK}"
    return OktError(message.format(**rows.row(0, named=True)))
