"""What became of a submission, read from the ones after it. These are labels, never inputs."""

from datetime import timedelta

import polars as pl

from okt_core.logs.schema import EXERCISE_KEY

CHANCES = 3
WEEK = timedelta(days=7)  # a student who leaves a problem, or the course, for this long has stopped


def stuck() -> pl.Expr:
    """Whether neither this attempt nor the two after it solves the problem, because they fail or are never made.

    Null where the student had solved it already, and where it is too soon to say that they stopped: within a week of
    the log's end or, in a log without times, before they have gone on to anything else.
    """
    correct = pl.col("correct")
    later = [correct.shift(-ahead).over(EXERCISE_KEY) for ahead in range(1, CHANCES)]  # null if never made
    solves, used_up = pl.any_horizontal(correct, *later).fill_null(False), later[-1].is_not_null()
    solved_before = correct.cum_sum().over(EXERCISE_KEY) > correct
    stopped = pl.coalesce(
        pl.col("time").max() - pl.col("time").max().over(EXERCISE_KEY) >= WEEK,
        pl.col("step").max().over("student_id") > pl.col("step").max().over(EXERCISE_KEY),
    )
    return pl.when(solves | used_up | stopped, ~solved_before).then(~solves).alias("stuck")
