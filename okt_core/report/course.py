"""The instructor's tables: where each student stands, each problem, and each concept."""

import polars as pl

from okt_core.logs.schema import EXERCISE_KEY, Log

AT_RISK = 0.5  # of being stuck
MAX_PROBLEMS = 200
MAX_CONCEPTS = 30
IN_TRAINING = pl.col("split").is_in(["train", "validation"])


def exercises(log: Log) -> pl.DataFrame:
    """A row for each student's work on each problem."""
    return log.submissions.group_by(EXERCISE_KEY, maintain_order=True).agg(
        attempts=pl.len(),
        solved=pl.col("correct").any(),
        first_correct=pl.col("correct").first(),
        first_score=pl.col("score").first(),
        last_score=pl.col("score").last(),
    )


def standings(work: pl.DataFrame, forecasts: pl.DataFrame, sequences: pl.DataFrame) -> pl.DataFrame:
    """A row for each student, the most at risk first, with their forecast and their work so far on its problem."""
    trained = sequences.filter(IN_TRAINING)["student_id"].unique()
    totals = work.group_by("student_id").agg(tried=pl.len(), passed=pl.col("solved").sum())
    return (
        totals.join(forecasts, on="student_id", how="left")
        .join(work, on=EXERCISE_KEY, how="left")
        .with_columns(
            # Nobody is stuck on a problem that they have solved.
            p_stuck=pl.when(~pl.col("solved").fill_null(False)).then("p_stuck"),
            in_training=pl.col("student_id").is_in(trained.implode()),
        )
        .with_columns(at_risk=pl.col("p_stuck").fill_null(0) >= AT_RISK)
        .sort("p_stuck", "student_id", descending=[True, False], nulls_last=True)
    )


def problem_table(log: Log, work: pl.DataFrame, students: pl.DataFrame) -> pl.DataFrame:
    """The most attempted problems, in the course's order."""
    figures = work.group_by("problem_id").agg(
        pl.col("first_correct", "solved", "attempts").mean(), students=pl.col("student_id").n_unique()
    )
    at_risk = students.group_by("problem_id").agg(pl.col("at_risk").sum())
    return (
        log.problems.join(figures, on="problem_id", maintain_order="left")
        .join(at_risk, on="problem_id", how="left", maintain_order="left")
        .with_columns(pl.col("at_risk").fill_null(0))
        .filter(pl.col("students").rank("ordinal", descending=True) <= MAX_PROBLEMS)
    )


def mastery(log: Log, work: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The mean first-attempt score on each concept's problems: for the class, weakest first, and for each student."""
    tags = log.problems.select("problem_id", concept="concepts").explode("concept").drop_nulls()
    tagged = work.join(tags, on="problem_id", maintain_order="left")
    figures = {"mastery": pl.col("first_score").mean(), "problems": pl.col("problem_id").n_unique()}
    concepts = tagged.group_by("concept").agg(**figures).sort("problems", "concept", descending=[True, False])
    concepts = concepts.head(MAX_CONCEPTS).sort(pl.col("mastery").round(6), "concept")
    return concepts, tagged.join(concepts, on="concept", how="semi").group_by("student_id", "concept").agg(**figures)
