"""Predictions in; scores, metrics and plots out."""

from pathlib import Path
from typing import Any

import polars as pl

from okt_core import layout
from okt_core.errors import OktError
from okt_core.evaluation import curves
from okt_core.evaluation.metrics import ALL_METRICS, summarise
from okt_core.evaluation.scores import score_rows
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.files import write_csv, write_json, write_table
from okt_core.settings import Language

HEADLINES: dict[str, dict[str, tuple[str, ...]]] = {
    "first_attempts": {"codebleu": ("model", "majority", "neighbours"), "auc": ("model", "tracer", "features")},
    "resubmissions": {"codebleu": ("model", "copy")},
    "all": {
        "codebleu": ("model", "neighbours"),
        "length_ratio": ("model",),
        "auc": ("model", "tracer", "features"),
        "bits_per_byte": ("model",),  # the generator's
    },
}


def evaluate(
    predictions: pl.DataFrame,
    histories: pl.DataFrame,
    training: pl.DataFrame,
    problems: pl.DataFrame,
    language: Language,
    settings: EvaluationSettings,
    out: Path,
    submissions: pl.DataFrame | None = None,
) -> dict[str, Any]:
    """Write scores.parquet, metrics.json and plots/ into `out`, and return every figure, as `summarise` gives them.

    `histories` holds all rows of the predicted students, and `training` the rows from which baselines are fitted.
    Where the split's settings have dropped attempts from those, the log's `submissions` say who was stuck.
    """
    if predictions.is_empty():
        raise OktError("There are no predicted submissions to score. Give the test split at least one student.")
    scores = score_rows(predictions, histories, training, problems, language, settings, submissions)
    metrics = summarise(scores, settings)
    write_table(scores, out / layout.SCORES.name)
    write_json(headlines(metrics), out / layout.METRICS.name)
    plots = out / layout.PLOTS.name
    write_json(metrics, plots / ALL_METRICS)
    for curve in (curves.calibration, curves.roc, curves.by_problem):
        write_csv(curve(scores), plots / f"{curve.__name__}.csv", float_precision=6)
    return metrics


def headlines(metrics: dict[str, Any]) -> dict[str, Any]:
    def value(group: str, metric: str, method: str) -> float | None:
        return metrics.get(group, {}).get("metrics", {}).get(metric, {}).get(method, {}).get("value")

    return {
        group: {metric: {name: value(group, metric, name) for name in names} for metric, names in shown.items()}
        for group, shown in HEADLINES.items()
    }
