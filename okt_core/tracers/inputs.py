"""From rows of the log to what a tracer reads."""

from pathlib import Path

import numpy as np
import polars as pl

from okt_core.encoders import published
from okt_core.tracers.course import Course, Scale
from okt_core.tracers.histories import Histories
from okt_core.tracers.settings import TracerSettings

PRIOR_ROWS = 10  # a problem's success rate starts from this many rows at the course's usual rate
FIRST = pl.col("attempt") == 1


def fit_course(
    rows: pl.DataFrame, problems: pl.DataFrame, prompts: np.ndarray, code: np.ndarray, settings: TracerSettings
) -> Course:
    """Learn from training rows. `prompts` has a vector for each of `problems`, and `code` one for each row."""
    seen = problem_index(rows.select("problem_id").unique().sort("problem_id"), problems)
    kinds = (FIRST, ~FIRST)
    usual = [rows.select(success_rate(kind, 0.5)).item() for kind in kinds]
    success = rows.group_by("problem_id").agg(success=pl.concat_list(map(success_rate, kinds, usual)))
    return Course(
        inputs=list(settings.inputs),
        prompt_scale=Scale.fit(prompts[seen]),
        code_scale=Scale.fit(code),
        concepts=sorted(
            {concept for concepts in problems["concepts"].gather(seen).to_list() for concept in concepts or []}
        ),
        success=dict(success.sort("problem_id").iter_rows()),
        usual_success=usual,
    )


def success_rate(kind: pl.Expr, prior: float) -> pl.Expr:
    return ((pl.col("correct") & kind).sum() + PRIOR_ROWS * prior) / (kind.sum() + PRIOR_ROWS)


def to_histories(
    rows: pl.DataFrame,
    problems: pl.DataFrame,
    prompts: np.ndarray,
    code: np.ndarray,
    course: Course,
    *,
    cut: bool = False,
) -> Histories:
    """`rows` are in order of student and step. A history is all of a student's rows, or with `cut` one sequence."""
    problem = problem_index(rows, problems)
    described = [course.prompt_scale.apply(prompts)]
    situations = np.empty((len(rows), 0), np.float32)
    responses = []
    if "correctness" in course.inputs:
        responses.append(numbers(rows, [2 * pl.col("correct").cast(pl.Float32) - 1]))
    if "code" in course.inputs:
        responses.append(course.code_scale.apply(code))
    if "outcomes" in course.inputs:
        rates = np.array([course.success.get(name, course.usual_success) for name in problems["problem_id"]])
        expected = pl.lit(
            pl.Series(rates.reshape(-1, 2)[problem, rows.select(~FIRST).to_series().to_numpy().astype(int)])
        )
        described.append(concept_flags(problems, course.concepts))
        situations = numbers(rows, known_before(expected))
        responses.append(numbers(rows, known_after(expected)))

    history = pl.struct("student_id", "sequence") if cut else pl.col("student_id")
    start = rows.select(pl.int_range(pl.len()).alias("row"), history.rle_id().alias("history"))
    return Histories(
        problems=np.hstack(described, dtype=np.float32),
        problem=problem,
        situations=situations,
        responses=np.hstack(responses, dtype=np.float32),
        correct=rows["correct"].to_numpy().astype(np.float32),
        start=start.select(pl.col("row").first().over("history")).to_series().to_numpy(),
    )


def known_before(expected: pl.Expr) -> list[pl.Expr]:
    """What is known when the student starts on a submission. `expected` is its share correct in training."""
    return [FIRST, pl.col("attempt").log() / 2, (expected / (1 - expected)).log()]


def known_after(expected: pl.Expr) -> list[pl.Expr]:
    """What the submission then shows. A value that the log lacks becomes 0."""
    surprise = 2 * (pl.col("correct").cast(pl.Float64) - expected)
    seconds = pl.col("time").diff().over("student_id").dt.total_seconds().clip(lower_bound=0)
    return [
        2 * pl.col("score") - 1,
        surprise,
        surprise * FIRST,
        ~pl.col("parsed"),
        ~pl.col("compiled"),
        seconds.log1p() / 5,
    ]


def numbers(rows: pl.DataFrame, features: list[pl.Expr]) -> np.ndarray:
    columns = (feature.cast(pl.Float32).fill_null(0).alias(str(index)) for index, feature in enumerate(features))
    return rows.select(columns).to_numpy(order="c")


def concept_flags(problems: pl.DataFrame, concepts: list[str]) -> np.ndarray:
    """Scaled to a length of at most 1, like a prompt vector."""
    flags = np.array([[name in (own or []) for name in concepts] for own in problems["concepts"].to_list()], np.float32)
    return flags / np.maximum(flags.sum(axis=1, keepdims=True), 1) ** 0.5


def problem_index(rows: pl.DataFrame, problems: pl.DataFrame) -> np.ndarray:
    return rows["problem_id"].cast(pl.Enum(problems["problem_id"])).to_physical().to_numpy().astype(int)


def stored_vectors(rows: pl.DataFrame, problems: pl.DataFrame, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The `prompts` and `code` that the functions above take, from a folder of vectors."""
    return (
        published.look_up(folder / published.PROMPTS, problems["prompt_hash"]),
        published.look_up(folder / published.CODE, rows["code_hash"]),
    )
