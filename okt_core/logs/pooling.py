"""Exports joined into one history for each student."""

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.schema import EXERCISE_KEY, SET_ASIDE, SUBMISSIONS, content_hash

SOLE_COHORT = "all"
# What makes a submission the same one in another export. Scores get regraded, and events renumbered.
_IDENTITY = ["student_id", "problem_id", "time", "code"]


def pool(names: list[str], exports: list[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The submissions and the rows set aside. `names` are the cohorts of rows that state none."""
    rows = pl.concat(
        export.with_columns(pl.col("cohort").fill_null(cohort), export=pl.lit(index))
        for index, (cohort, export) in enumerate(zip(_cohorts(names, exports), exports, strict=True))
    )
    event = pl.coalesce("event_id", pl.col("order").cast(pl.String))
    rows = _mark_repeats(rows, [*_IDENTITY, "cohort", "export", event])
    occurrence = pl.int_range(pl.len()).over(*_IDENTITY, "cohort", "export", "reason")
    rows = _mark_repeats(rows.with_columns(occurrence=occurrence), [*_IDENTITY, "cohort", "occurrence"])

    kept = rows.filter(pl.col("reason").is_null())
    set_aside = rows.filter(pl.col("reason").is_not_null()).select(SET_ASIDE.names()).cast(SET_ASIDE)
    if kept.is_empty():
        raise OktError(
            "No submission is usable. The first, {file}, row {row}: {reason}.".format(**rows.row(0, named=True))
        )
    return _histories(kept), set_aside


def unmatched(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The submissions of `old` that `new` lacks."""
    old, new = (rows.with_columns(occurrence=pl.int_range(pl.len()).over(_IDENTITY)) for rows in (old, new))
    return old.join(new, on=[*_IDENTITY, "occurrence"], how="anti", nulls_equal=True, maintain_order="left")


def _cohorts(names: list[str], exports: list[pl.DataFrame]) -> list[str]:
    """Each export's name, unless it mostly repeats the one before, which makes it a later copy of that."""
    cohorts = list(names)
    for index in range(1, len(exports)):
        smaller, larger = sorted(exports[index - 1 : index + 1], key=len)
        if unmatched(smaller, larger).height < smaller.height / 2:
            cohorts[index] = cohorts[index - 1]
    return cohorts if len(set(cohorts)) > 1 else [SOLE_COHORT] * len(cohorts)


def _mark_repeats(rows: pl.DataFrame, key: list) -> pl.DataFrame:
    """Of rows with the same key, the last stands."""
    reason, score = pl.col("reason"), pl.col("score")
    group = [*key, reason.is_null()]
    repeated = pl.int_range(1, pl.len() + 1).over(group) < pl.len().over(group)
    kind = pl.when(score == score.last().over(group)).then(pl.lit("duplicate")).otherwise(pl.lit("regraded later"))
    return rows.with_columns(reason.fill_null(pl.when(repeated).then(kind)))


def _histories(rows: pl.DataFrame) -> pl.DataFrame:
    term, order = ["student_id", "cohort"], pl.col("order")
    rows = rows.with_row_index("place").with_columns(
        # Where an order starts again at each problem it says nothing across problems, and the file must.
        restarts=pl.col("problem_id").n_unique().over(*term, "export", "order") > 1
    )
    rows = rows.with_columns(restarts=pl.col("restarts").any().over(term))
    rows = rows.sort(
        "student_id",
        pl.col("time").min().over(term),
        *(pl.col(name).min().over(term) for name in ("export", "order", "place")),
        "time",
        pl.when("restarts").then(pl.col("place").min().over(EXERCISE_KEY)),
        order,
        "place",
    )
    codes = rows["code"].unique()
    return rows.with_columns(
        step=pl.int_range(pl.len()).over("student_id"),
        attempt=pl.int_range(1, pl.len() + 1).over(EXERCISE_KEY),
        code_hash=pl.col("code").replace_strict(codes, [content_hash(code) for code in codes]),
    ).select(pl.col(name).cast(kind) for name, kind in SUBMISSIONS.items())
