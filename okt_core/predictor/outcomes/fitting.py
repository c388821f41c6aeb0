"""Fit the regressions for success, being stuck and failing tests, by replaying the stored histories."""

from collections import defaultdict

import numpy as np

from okt_core.predictor.outcomes.neighbours import failure_features, neighbour_features
from okt_core.predictor.outcomes.record import record_features
from okt_core.predictor.replay import Replay
from okt_core.predictor.retrieval.situations import situations
from okt_core.predictor.scorers import Features, Scorer, Scorers, logistic_regression, scaled_to, table

ROWS = 6_000  # of each kind
PENALTY = 60
RATE_SPREAD = 0.7  # in log-odds
# Where coefficients start, which is most of what there is to go by in the first weeks. The class's rate comes first.
PRIORS = {
    "success": {"rate_class_success": 1, "success": 1, "last_score": 1},
    "stuck": {"rate_class_stuck": 1, "success": -1, "mending": -1, "giving_up": 1},
    "tests": {"rate_class": 1},
}


def fit_outcomes(replays: list[Replay]) -> Scorers:
    names, examples = {}, defaultdict(list)

    def add(name: str, features: Features, labels: np.ndarray | list) -> None:
        names[name] = list(features)
        examples[name].append((table(features.values()), np.array(labels, float)))

    for replay in replays:
        at = replay.sample(ROWS)
        records = record_features(replay.rows, replay.rows[at], replay.index.answers)
        walk = situations(replay.index, replay.rows, at)
        for situation, record in zip(walk, records.iter_rows(named=True), strict=True):
            row, kind, features = situation.row, situation.kind, record | neighbour_features(situation)
            add(f"{kind}.success", features, [row["correct"]])
            if kind == "first":
                add("record.success", record, [row["correct"]])
            if not row["correct"]:  # the other two are conditional on failure
                add(f"{kind}.stuck", features, [row["stuck"]])
                add(f"{kind}.tests", failure_features(situation), situation.pool.failed(row["tests"]))

    scorers = {}
    for name, inputs in names.items():
        values, labels = map(np.concatenate, zip(*examples[name], strict=True))
        if (known := ~np.isnan(labels)).any():
            scorers[name] = fit_regression(inputs, values[known], labels[known], PRIORS[name.partition(".")[2]])
    return scorers


def fit_regression(inputs: list[str], values: np.ndarray, labels: np.ndarray, prior: dict) -> Scorer:
    """Ridge logistic regression, drawn toward the `prior` coefficients."""
    weights = scaled_to(inputs, values).weights
    # A rate that leaves a student out moves a little against their result. Standardising must not magnify that.
    scale = np.where(np.char.startswith(inputs, "rate_"), weights["scale"].clip(max=1 / RATE_SPREAD), weights["scale"])
    weights["scale"], at = scale, inputs.index(next(iter(prior)))
    scale[at] = 1
    start = [prior.get(name, 0) / each if each else 0 for name, each in zip(inputs, scale, strict=True)]
    standard = np.c_[Scorer(inputs, weights).standardise(values), np.ones(len(values))]
    fitted = logistic_regression(
        standard, labels, np.append(start, weights["centre"][at]), [PENALTY] * len(inputs) + [0.5]
    ).astype(np.float32)
    return Scorer(inputs, weights | {"linear": fitted[:-1], "bias": fitted[-1:]})
