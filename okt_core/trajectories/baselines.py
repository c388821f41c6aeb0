"""Logistic regressions that know nothing of a program but how common and how correct it is."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from okt_core.trajectories.course import Course
from okt_core.trajectories.schema import KEY, length_band

PROGRAM = ["problem_id", "code_hash"]


def path_scores(attempts: pl.DataFrame) -> np.ndarray:
    """Each trajectory's sum of 1 / how often the program was submitted.

    The count is one more than that by other training students. So a new program has a count, and training and test
    students are measured alike.
    """
    training = pl.col("split") == "train"
    by_others = training.sum().over(PROGRAM) - training.sum().over("student_id", *PROGRAM)
    rarities = attempts.select(*KEY, rarity=1 / (1 + by_others))
    return rarities.group_by(KEY, maintain_order=True).sum()["rarity"].to_numpy()


def predict_from_path(course: Course) -> np.ndarray:
    """The paper's baseline: for each length, the path score and whether this exercise was solved."""
    rows = course.trajectories
    features = np.column_stack([path_scores(course.attempts), rows["solved"]])
    bands = rows.select(length_band()).to_series().to_numpy()
    chances = np.empty(len(rows))
    for band in np.unique(bands):
        chances[bands == band] = _regress(rows.filter(bands == band), features[bands == band], knows_problem=False)
    return chances


def predict_from_record(course: Course) -> np.ndarray:
    """One model that also knows which problem is next, and the student's record on every exercise so far."""
    here = (
        course.attempts.group_by(KEY, maintain_order=True)
        .agg(
            pl.first("problem_id", "split"),
            at_once=pl.first("correct"),
            solved=pl.last("correct"),
            first_score=pl.first("score"),
            mean_score=pl.mean("score"),
            log_length=pl.len().log(),
        )
        .with_columns(path_score=np.log1p(path_scores(course.attempts)))
    )
    measures = pl.exclude(*KEY, "problem_id", "split").cast(pl.Float64)
    # Each measure is taken against the training students' on that problem, as students meet different problems.
    usual = measures.filter(pl.col("split") == "train").mean().over("problem_id")
    surprises = here.select(*KEY, (measures - usual).fill_null(0))
    records = surprises.select((measures.cum_sum() / (pl.col("position") + 2)).over("student_id"))
    features = np.hstack([surprises.drop(KEY).to_numpy(), records.to_numpy()])
    return _regress(course.trajectories, features, knows_problem=True)


def _regress(rows: pl.DataFrame, features: np.ndarray, knows_problem: bool) -> np.ndarray:
    fitted = ((rows["split"] == "train") & rows["success"].is_not_null()).to_numpy()
    labels = rows["success"].filter(fitted).to_numpy()
    if len(set(labels)) < 2:
        return np.full(len(rows), (labels.sum() + 1) / (len(labels) + 2))
    inputs = StandardScaler().fit(features[fitted]).transform(features)
    if knows_problem:
        problems = rows.select(pl.col("next_problem_id").fill_null("")).to_numpy()
        marks = OneHotEncoder(handle_unknown="ignore").fit(problems[fitted]).transform(problems)
        inputs = sparse.hstack([inputs, marks], format="csr")
    return LogisticRegression(max_iter=1000).fit(inputs[fitted], labels).predict_proba(inputs)[:, 1]
