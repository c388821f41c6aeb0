"""Exports joined into one history for each student."""

from collections.abc import Sequence

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.schema import EXERCISE_KEY, SET_ASIDE, SUBMISSIONS, content_hash

# What makes a submission the same one in another export. Scores get regraded, and events renumbered.
_IDENTITY = ["student_id", "problem_id", "time", "code"]
_EXERCISE = ["student_id", "problem_id"]  # within one export, whose cohort may have no name yet
_MOSTLY = 0.9


def oldest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """An export that lists the newest first, turned round, so that its order still settles ties."""
    # It may be sorted by problem or by student before time, so the narrowest groups that show a direction decide.
    for group in (_EXERCISE, ["student_id"], [pl.lit(0)]):
        if (falling := _share_falling(rows, pl.col("time").dt.epoch(), group)) is not None:
            return rows.reverse() if falling > _MOSTLY else rows
    if (_share_falling(rows, pl.col("order"), _EXERCISE) or 0) <= _MOSTLY:
        return rows
    # With no times, only the file says which problem came first. One that is sorted by problem does not run backward.
    problem = pl.col("problem_id")
    ranks = problem.rank("dense"), pl.struct(problem.str.len_bytes().alias("length"), problem).rank("dense")
    return rows.reverse() if all(_share_falling(rows, rank, ["student_id"]) for rank in ranks) else rows


def _share_falling(rows: pl.DataFrame, value: pl.Expr, group: Sequence[str | pl.Expr]) -> float | None:
    """Of the changes from one row of a group to the next, if there are any."""
    values = rows.select(*_EXERCISE, value=value.cast(pl.Float64)).drop_nulls()
    steps = values.select(pl.col("value").diff().over(group))
    return steps.filter(pl.col("value") != 0).select((pl.col("value") < 0).mean()).item()


def pool(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The submissions and the rows set aside. `export` numbers the export that each row is from."""
    rows = rows.with_row_index("place")
    rows = rows.with_columns(reason=_with_repeats(rows))
    kept = rows.filter(pl.col("reason").is_null())
    set_aside = (
        rows.filter(pl.col("reason").is_not_null()).sort("export", "row").select(SET_ASIDE.names()).cast(SET_ASIDE)
    )
    if kept.is_empty():
        raise OktError(
            "No submission is usable. The first, {file}, row {row}: {reason}.".format(**rows.row(0, named=True))
        )
    return _histories(kept), set_aside


def unmatched(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The submissions of `old` that `new` lacks."""
    old, new = (rows.with_columns(occurrence=pl.int_range(pl.len()).over(_IDENTITY)) for rows in (old, new))
    return old.join(new, on=[*_IDENTITY, "occurrence"], how="anti", nulls_equal=True, maintain_order="left")


def _with_repeats(rows: pl.DataFrame) -> pl.Series:
    """The `reason` column, with one for each row that a later row repeats."""
    alike = rows.filter(pl.struct("student_id", "problem_id", "time").hash().is_duplicated())
    event = pl.coalesce("event_id", pl.col("order").cast(pl.String))
    alike = _mark_repeats(alike, [*_IDENTITY, "cohort", "export", event])
    # Exports that overlap may name a cohort differently, so it tells submissions apart only where no time does.
    alike = alike.with_columns(cohort=pl.when(pl.col("time").is_null()).then("cohort"))
    occurrence = pl.int_range(pl.len()).over(*_IDENTITY, "cohort", "export", "reason")
    alike = _mark_repeats(alike.with_columns(occurrence=occurrence), [*_IDENTITY, "cohort", "occurrence"])
    return rows["reason"].clone().scatter(alike["place"], alike["reason"])


def _mark_repeats(rows: pl.DataFrame, key: list) -> pl.DataFrame:
    """Of rows with the same key, the last stands."""
    reason, score = pl.col("reason"), pl.col("score")
    group = [*key, reason.is_null()]
    repeated = pl.int_range(1, pl.len() + 1).over(group) < pl.len().over(group)
    kind = pl.when(score == score.last().over(group)).then(pl.lit("duplicate")).otherwise(pl.lit("regraded later"))
    return rows.with_columns(reason.fill_null(pl.when(repeated).then(kind)))


def _histories(rows: pl.DataFrame) -> pl.DataFrame:
    # Whole numbers sort and group much faster than the ids that they stand for.
    keys = rows.select(
        *("export", "order", "place", "moment"),
        *(pl.col(name).rank("dense") for name in EXERCISE_KEY),
        at=pl.int_range(pl.len()),
    )
    term, order = ["student_id", "cohort"], pl.col("order")
    # Where an order starts again at each export or problem it says nothing across them, and the files must.
    keys = keys.with_columns(
        each_export=(pl.col("export").min().over(*term, "order") != pl.col("export")) & order.is_not_null(),
        each_problem=(pl.col("problem_id").min().over(*term, "export", "order") != pl.col("problem_id"))
        & order.is_not_null(),
    )
    keys = keys.with_columns(pl.col("each_export", "each_problem").any().over(term))
    keys = keys.sort(
        "student_id",
        *(pl.col(name).min().over(term) for name in ("moment", "export", "order", "place")),
        "moment",
        pl.when("each_export").then("export"),
        pl.when("each_problem").then(pl.col("place").min().over(EXERCISE_KEY)),
        order,
        "place",
    )
    counts = keys.select(
        step=pl.int_range(pl.len()).over("student_id"), attempt=pl.int_range(1, pl.len() + 1).over(EXERCISE_KEY)
    )
    rows = rows.select(name for name in SUBMISSIONS if name in rows.columns)[keys["at"]].hstack(counts)
    codes = rows["code"].unique()
    return rows.with_columns(
        code_hash=pl.col("code").replace_strict(codes, pl.Series(list(map(content_hash, codes.to_list()))))
    ).select(pl.col(name).cast(kind) for name, kind in SUBMISSIONS.items())
