"""Scores on any scale, as fractions."""

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.settings import LogSettings

_YES = ["1", "1.0", "true", "t", "yes", "y", "x", "pass", "passed", "correct", "success", "ok", "accepted", "warning"]
_NO = ["0", "0.0", "false", "f", "no", "n", "fail", "failed", "incorrect", "wrong", "error"]
_MOST_EXTRA_CREDIT = 2.0
_STUDENTS_AT_A_CEILING = 3


def truth(text: pl.Expr) -> pl.Expr:
    answers = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
    return text.str.strip_chars().str.to_lowercase().replace_strict(answers, default=None, return_dtype=pl.Boolean)


def number(text: pl.Expr, decimal_mark: str | None = None) -> pl.Expr:
    """With no mark given, a point or a comma marks decimals, and nothing marks thousands."""
    if decimal_mark:
        text = text.str.replace_all("," if decimal_mark == "." else ".", "", literal=True)
    value = text.str.replace_all(r"\s", "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def read_scores(rows: pl.DataFrame, settings: LogSettings, source: object) -> pl.Series:
    """The `score` column from 0 to 1, null where it is unreadable. Extra credit counts as full marks."""
    text, mark = pl.col("score"), settings.decimal_mark
    if not mark:
        _check_commas(rows, source)
    rows = rows.with_columns(
        points=number(text.str.extract(r"^([^%/]*)(?:%|/.*)?$"), mark),
        maximum=pl.coalesce(
            pl.when(text.str.ends_with("%")).then(100.0),
            number(text.str.extract(r"/(.*)$"), mark),
            number(pl.col("max_score"), mark),
            pl.lit(settings.max_score, pl.Float64),
        ),
    )
    bare = rows.filter(pl.col("maximum").is_null(), pl.col("points").is_not_null())
    share = pl.col("points") / pl.col("maximum").fill_null(_full_marks(bare, source))
    # Beside scores that state a maximum, a bare 1 could be one point as well as full marks.
    known = pl.col("maximum").is_not_null() | pl.col("max_score").is_null().all() | (pl.col("points") == 0)
    return rows.select(score=pl.when(known, share.is_between(0, _MOST_EXTRA_CREDIT)).then(share.clip(0, 1)))["score"]


def _check_commas(rows: pl.DataFrame, source: object) -> None:
    commas = rows.filter(pl.col("score").str.contains(r"\d,\d"))
    if commas.height and commas["score"].str.contains(r"^[1-9]\d{0,2},\d{3}\b").all():
        raise OktError(
            f"{source}, row {commas['row'][0]}: the score {commas['score'][0]!r} is ambiguous: the comma could mark "
            'decimals or thousands. Set log.decimal_mark to "," or ".".'
        )


def _full_marks(bare: pl.DataFrame, source: object) -> float:
    """The scale of scores that come with no maximum: fractions, or plainly percentages."""
    points = pl.col("points")
    over = bare.filter(points > 1)
    if over.is_empty():
        return 1.0
    best = bare.filter(points == points.max().over("problem"), points.is_between(0, 100, closed="none"))
    capped = best.filter(pl.col("student").n_unique().over("problem") >= _STUDENTS_AT_A_CEILING)
    if over["points"].max() == 100 and capped.is_empty():
        return 100.0
    example = (capped if over["points"].max() == 100 else over).sort("points", maintain_order=True).row(-1, named=True)
    raise OktError(
        f"{source}, row {example['row']}: the score scale is ambiguous. The best score on problem "
        f"{example['problem']} is {example['score']}, which could be points or a percentage. "
        "Set log.max_score to full marks (100 for percentages), or add a max_score column."
    )
