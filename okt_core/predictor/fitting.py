"""Fit the forecasters by replaying training students' histories, each with their own answers masked."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
import torch

from okt_core.errors import OktError
from okt_core.logs.outcomes import stuck
from okt_core.predictor.classroom import Classroom
from okt_core.predictor.evidence import about_answers, about_features
from okt_core.predictor.forecaster import UNSEEN, Forecaster, Tuning, kind_of, weigh
from okt_core.predictor.pool import Pool
from okt_core.predictor.programs import Program, locate, read_program
from okt_core.predictor.scorers import Choices, Scorer, fit_classifier, fit_regression, fit_weigher
from okt_core.predictor.signs import signs_of_failing_tests, signs_of_success
from okt_core.predictor.student import Row, Situation, situations
from okt_core.training.progress import progress_bar

MAX_ROWS = 10_000  # whole histories are replayed until there are this many rows
UNSEEN_ROWS = 2_500  # and this many again, with some problems treated as unseen
WEIGHED_ROWS = 3_000  # of each kind: each holds evidence about a whole pool
FEATURES_A_ROW = 200
ROWS_A_BATCH = 16

Examples = tuple[np.ndarray, np.ndarray]  # evidence and labels


class Case(NamedTuple):
    situation: Situation
    row: Row
    submitted: Program


def fit_forecasters(classroom: Classroom, numbered: pl.DataFrame, seed: int) -> dict[str, Forecaster]:
    """`numbered` holds the training rows, with their classmate numbers."""
    rows = numbered.with_columns(stuck()).sort("classmate", "step")
    # Two passes, because the second needs the weights, and keeping every situation in between would take gigabytes.
    choices = _choices(_replay(classroom, rows, "weighing answers"))
    if "first" not in choices:
        raise OktError("No two training students answered the same problem, so there is nothing to learn from.")
    weighers = {kind: fit_weigher(choices.pop(kind), seed, f"{kind} answers") for kind in list(choices)}

    rng = np.random.default_rng(seed)
    examples: dict[tuple[str, str], list[Examples]] = defaultdict(list)
    for case in _replay(classroom, rows, "gathering evidence"):
        for scorer, found in _examples(case, weigh(weighers[kind_of(case.situation)], case.situation), rng).items():
            examples[scorer].append(found)

    forecasters = {}
    for kind, weigher in weighers.items():
        scorers: dict[str, Scorer] = {"answers": weigher}
        for name in ("features", "success", "stuck", "tests"):
            evidence, labels = map(np.concatenate, zip(*examples.pop((kind, name)), strict=True))
            if name == "features" and len(labels):
                scorers[name] = fit_classifier(evidence, labels, seed, f"{kind} features")
            else:
                scorers[name] = fit_regression(evidence, labels)
        forecasters[kind] = Forecaster(scorers, Tuning())
    return forecasters


def _replay(classroom: Classroom, rows: pl.DataFrame, name: str) -> Iterator[Case]:
    def first_histories(limit: int) -> list[pl.DataFrame]:
        return rows.filter(pl.col("classmate") <= rows["classmate"][:limit][-1]).partition_by("classmate")

    problems = list(classroom.pools)
    replays: list[tuple[pl.DataFrame, list[str]]] = [(history, []) for history in first_histories(MAX_ROWS)]
    replays += [(history, problems[at % 2 :: 2]) for at, history in enumerate(first_histories(UNSEEN_ROWS))]
    with progress_bar(name, len(replays), unit="student") as bar:
        for history, hidden in replays:
            before = situations(classroom, history, classroom.prompts, history["classmate"][0], hidden)
            for situation, row in zip(before, history.iter_rows(named=True), strict=True):
                if situation.others.any() and (row["problem_id"] in hidden or not hidden):
                    yield Case(situation, row, read_program(row["code"], classroom.language))
            bar.update()


def _choices(cases: Iterator[Case]) -> dict[str, list[Choices]]:
    gathered: dict[str, dict[Pool, list[tuple[np.ndarray, ...]]]] = defaultdict(lambda: defaultdict(list))
    for situation, _, submitted in cases:
        by_pool, pool = gathered[kind_of(situation)], situation.pool
        if sum(map(len, by_pool.values())) < WEIGHED_ROWS:
            by_pool[pool].append((about_answers(situation), situation.others, pool.closeness(submitted)))
    return {
        kind: [batch for pool in list(by_pool) for batch in _batches(pool, by_pool.pop(pool))]
        for kind, by_pool in gathered.items()
    }


def _batches(pool: Pool, rows: list[tuple[np.ndarray, ...]]) -> Iterator[Choices]:
    count = -(-len(rows) // ROWS_A_BATCH)
    for start in range(count):  # strided, so that one student's attempts fall in different batches
        evidence, allowed, closeness = (
            torch.from_numpy(np.stack(part)) for part in zip(*rows[start::count], strict=True)
        )
        yield Choices(evidence, allowed, closeness, torch.from_numpy(pool.kernel))


def _examples(case: Case, weights: np.ndarray, rng: np.random.Generator) -> dict[tuple[str, str], Examples]:
    """What one submission adds for each scorer, by its forecaster's kind and its name."""
    (situation, row, submitted), kind = case, kind_of(case.situation)
    features, evidence = about_features(situation, weights)
    asked = rng.permutation(len(features))[:FEATURES_A_ROW]
    failed = situation.pool.failed(row["tests"])
    tested = ~np.isnan(failed) & (not row["correct"])
    examples = {
        (kind, "features"): (evidence[asked], locate(submitted.features, features[asked])[1]),
        (kind, "tests"): (signs_of_failing_tests(situation, weights)[tested], failed[tested] == 1),
    }
    # Success on an unseen problem is judged without a pool, so every submission can teach it.
    signs, blind = signs_of_success(situation, weights)
    followed = np.array([not row["correct"] and row["stuck"] is not None])
    for learner, known in ({kind: blind} if situation.pool.borrowed else {kind: signs, kind + UNSEEN: blind}).items():
        examples[learner, "success"] = known[None], np.array([row["correct"]])
        examples[learner, "stuck"] = known[None][followed], np.array([bool(row["stuck"])])[followed]
    return examples
