"""Accuracy and AUC on the test students, for each length and pooled, with intervals from resampling students."""

from typing import TypedDict

import numpy as np
import polars as pl

from okt_core.evaluation.intervals import Interval, Resampled, interval
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.trajectories.schema import BASELINES, LONGEST, LSTMS, SHORTEST, TITLES

CHOSEN = "chosen"
FIGURE = ("path_score", "per_length")
IN_PAPER = pl.col("length").is_between(SHORTEST, LONGEST)


class Scores(TypedDict):
    accuracy: Interval
    auc: Interval


class Group(TypedDict):
    trajectories: int
    students: int
    majority: Interval  # the share of the commoner outcome
    models: dict[str, Scores]  # by the keys of TITLES, and CHOSEN. A single exercise has no record or across_exercises
    margins: dict[str, Scores]  # of the chosen model over each baseline, paired


class Metrics(TypedDict):
    """metrics.json holds these, and also `source`, `simulated`, `success`, `chosen` and `encoder`: see the docs."""

    pooled: dict[str, Group]  # "2_to_10", the paper's lengths, and "all". A group with no test rows is absent
    by_length: dict[str, Group]  # "2" to "10"


def choose(predictions: pl.DataFrame) -> str:
    """The LSTM with the least log loss on the validation students; without any, the one for all lengths."""
    rows = predictions.filter(split="validation").drop_nulls("success")
    if rows.is_empty():
        return "all_lengths"
    chances = pl.col([name for name in LSTMS if name in rows.columns])
    losses = rows.select(-pl.when("success").then(chances).otherwise(1 - chances).log().mean())
    return min(losses, key=lambda loss: loss.item()).name


def summarise(predictions: pl.DataFrame, settings: EvaluationSettings) -> Metrics:
    """`predictions` are those of one run or of several folds, with the chosen model's repeated in the column CHOSEN."""
    rows = predictions.filter(split="test").drop_nulls("success")

    def score(groups: dict[str, pl.DataFrame]) -> dict[str, Group]:
        return {name: _score(group, settings) for name, group in groups.items() if len(group)}

    return {
        "pooled": score({f"{SHORTEST}_to_{LONGEST}": rows.filter(IN_PAPER), "all": rows}),
        "by_length": score({str(length): rows.filter(length=length) for length in range(SHORTEST, LONGEST + 1)}),
    }


def _score(rows: pl.DataFrame, settings: EvaluationSettings) -> Group:
    sample, labels = Resampled(rows["student_id"], settings.resamples, settings.seed), rows["success"]
    draws = {
        name: np.stack([sample.accuracy(labels, rows[name]), sample.auc(labels, rows[name])])
        for name in (*TITLES, CHOSEN)
        if name in rows.columns
    }
    successes = sample.mean(labels)
    return {
        "trajectories": len(rows),
        "students": rows["student_id"].n_unique(),
        "majority": interval(np.maximum(successes, 1 - successes)),
        "models": {name: _intervals(*drawn) for name, drawn in draws.items()},
        "margins": {name: _intervals(*(draws[CHOSEN] - draws[name])) for name in BASELINES if name in draws},
    }


def _intervals(accuracy: np.ndarray, auc: np.ndarray) -> Scores:
    return {"accuracy": interval(accuracy), "auc": interval(auc)}


def accuracy_by_length(metrics: Metrics) -> pl.DataFrame:
    """The paper's Figure 1, with the majority-class rate beside its two lines."""
    rows = [
        (int(length), group["majority"]["value"], *(group["models"][name]["accuracy"]["value"] for name in FIGURE))
        for length, group in metrics["by_length"].items()
    ]
    return pl.DataFrame(rows, ["length", "majority", *FIGURE], orient="row")
