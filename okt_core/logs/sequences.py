"""Histories cut into the sequences that the models train on."""

import polars as pl

from okt_core.logs.settings import SplitSettings


def to_sequences(submissions: pl.DataFrame, split: SplitSettings) -> pl.DataFrame:
    """The rows that the settings keep, each with the number of its piece of that student's history."""
    if split.attempts == "first":
        submissions = submissions.filter(pl.col("attempt") == 1)
    if not split.keep_unparsed:
        submissions = submissions.filter("parsed")
    position = pl.int_range(pl.len(), dtype=pl.Int32).over("student_id")
    return submissions.with_columns(sequence=(position // split.max_length).cast(pl.Int32))
