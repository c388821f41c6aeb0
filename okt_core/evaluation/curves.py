"""The model's results as tables to plot."""

import numpy as np
import polars as pl

from okt_core.evaluation.codebleu import codebleu
from okt_core.evaluation.intervals import calibration_bin

ROC_POINTS = 200

_CHANCE = pl.col("p_correct").struct["model"]


def calibration(scores: pl.DataFrame) -> pl.DataFrame:
    rows = scores.select("correct", chance=_CHANCE)
    bins = rows.group_by(bin=pl.Series(calibration_bin(rows["chance"])))
    means = bins.agg(predicted=pl.col("chance").mean(), observed=pl.col("correct").mean(), submissions=pl.len())
    return means.sort("bin").drop("bin")


def roc(scores: pl.DataFrame) -> pl.DataFrame:
    """Empty unless some submissions pass and some fail."""
    levels = scores.group_by(_CHANCE).agg(false=(~pl.col("correct")).sum(), true=pl.col("correct").sum())
    rates = levels.sort("model", descending=True).select(
        (pl.col(side).cum_sum() / pl.col(side).sum()).alias(f"{side}_positive_rate") for side in ("false", "true")
    )
    points = pl.concat([rates.head(1) * 0, rates]).drop_nans()
    return points[np.linspace(0, len(points) - 1, min(len(points), ROC_POINTS)).astype(int)]


def by_problem(scores: pl.DataFrame) -> pl.DataFrame:
    counts = pl.col("code").struct["model"].struct["counts"]
    problems = scores.filter("parsed").select("problem_id", "correct", counts).sort("problem_id", maintain_order=True)
    rows = [
        (problem, float(codebleu(rows["counts"].to_numpy().sum(axis=0))), len(rows), rows["correct"].mean())
        for (problem,), rows in problems.group_by("problem_id", maintain_order=True)
    ]
    schema = {"problem_id": str, "codebleu": float, "submissions": int, "success_rate": float}
    return pl.DataFrame(rows, schema=schema, orient="row")
