"""Simple ways to predict whether a submission works, and which tests it fails."""

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from okt_core.logs.schema import EXERCISE_KEY, PASSED, SUBMISSION_KEY

PRIOR_ROWS = 3  # every rate is shrunk as if by this many average rows
MAX_TRAINING_ROWS = 50_000


def predict_correctness(histories: pl.DataFrame, training: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The chance that each row is correct, by `difficulty` alone and by `features`."""
    rows, known = (_with_difficulty(part, training) for part in (histories, training))
    chances = rows["difficulty"].to_numpy()
    if training["correct"].n_unique() == 2:
        fitted = np.random.default_rng(seed).permutation(len(known))[:MAX_TRAINING_ROWS]
        linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        trees = ExtraTreesClassifier(200, min_samples_leaf=10, max_features=0.5, random_state=seed, n_jobs=-1)
        model = VotingClassifier([("linear", linear), ("trees", trees)], voting="soft")
        model.fit(_features(known)[fitted], known["correct"].to_numpy()[fitted])
        model.named_estimators_["trees"].n_jobs = 1  # threads would add up the trees in any order
        chances = model.predict_proba(_features(rows))[:, 1]
    return rows.select(*SUBMISSION_KEY, "difficulty", features=chances)


def verdicts(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each test of each submission, saying whether it `failed`."""
    tests = rows.select(*SUBMISSION_KEY, "problem_id", "tests").filter(pl.col("tests").list.len() > 0).explode("tests")
    return tests.unnest("tests").with_columns(failed=pl.col("verdict") != PASSED).drop("verdict")


def failure_rates(training: pl.DataFrame) -> pl.DataFrame:
    return verdicts(training).group_by("problem_id", "test_id").agg(failure_rate=pl.col("failed").mean())


def _with_difficulty(rows: pl.DataFrame, training: pl.DataFrame) -> pl.DataFrame:
    """Adds the training success rate on the row's problem, for first attempts and resubmissions apart."""
    first = (pl.col("attempt") == 1).alias("first")
    successes = pl.col("correct").sum()
    usual = training.group_by(first).agg(usual=(successes + 1) / (pl.len() + 2))
    rates = training.group_by("problem_id", first).agg(successes=successes, tries=pl.len())
    rate = (pl.col("successes") + PRIOR_ROWS * pl.col("usual")) / (pl.col("tries") + PRIOR_ROWS)
    return (
        rows.with_columns(first)
        .join(usual, on="first", how="left", maintain_order="left")
        .join(rates, on=["problem_id", "first"], how="left", maintain_order="left")
        .with_columns(difficulty=pl.coalesce(rate, "usual", 0.5))
    )


def _features(rows: pl.DataFrame) -> np.ndarray:
    """What was known before each row: difficulty, running ability, attempts and the last score."""
    first, score = pl.col("first").cast(pl.Float64), pl.col("score")
    surprise = pl.col("correct") - pl.col("difficulty")
    log_odds = (pl.col("difficulty") / (1 - pl.col("difficulty"))).log()

    def running_mean(value: pl.Expr, among: pl.Expr) -> pl.Expr:
        return ((value * among).cum_sum() / (among.cum_sum() + PRIOR_ROWS)).shift().over("student_id")

    ability = running_mean(surprise, first)
    features = [
        first,
        log_odds,
        log_odds * first,
        ability,
        ability * first,
        running_mean(surprise, 1 - first),
        running_mean(score - 0.5, first),
        running_mean(1 - first, pl.col("attempt").sign()),
        surprise.ewm_mean(alpha=0.2).shift().over("student_id"),
        pl.col("attempt").log(),
        score.shift().over("student_id"),
        score.shift().over(EXERCISE_KEY),
        score.diff().shift().over(EXERCISE_KEY),
        score.cum_max().shift().over(EXERCISE_KEY),
        pl.col("correct").cast(pl.Float64).shift().over(EXERCISE_KEY),
    ]
    return rows.select(feature.alias(str(at)) for at, feature in enumerate(features)).fill_null(0).to_numpy()
