"""What became of a submission, read from the ones after it. These are labels, never inputs."""

import polars as pl

from okt_core.logs.schema import EXERCISE_KEY

CHANCES = 3


def stuck() -> pl.Expr:
    """Whether this attempt and the two after it all fail.

    Null where the student has not used those chances yet, and where they had solved the problem already.
    """
    outcomes = [pl.col("correct").shift(-ahead) for ahead in range(CHANCES)]
    solved_before = pl.col("correct").cum_sum() - pl.col("correct") > 0
    # Three-valued logic: one success decides it, but failures decide it only if none is missing.
    return pl.when(~solved_before).then(~pl.any_horizontal(outcomes)).over(EXERCISE_KEY).alias("stuck")
