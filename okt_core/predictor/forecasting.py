"""From a request to a forecast for each of its rows: its code, and how it will fare."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from okt_core.predictor.fitted import Fitted
from okt_core.predictor.outcomes.neighbours import failure_features, neighbour_features
from okt_core.predictor.outcomes.record import record_features
from okt_core.predictor.request import Request
from okt_core.predictor.retrieval.candidates import probabilities, propose
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.programs import read_program
from okt_core.predictor.retrieval.rankers import can_rank, expect
from okt_core.predictor.retrieval.situations import Situation, situations
from okt_core.predictor.scorers import Features
from okt_core.predictor.settings import PredictorSettings
from okt_core.workers import in_parallel

ROWS_A_PART = 100
PARTS_WORTH_WORKERS = 4

type Samples = dict[int, list[str]]  # the generator's, by row
type Part = tuple[pl.DataFrame, np.ndarray, list[list[str]]]  # rows, those to predict, and the generator's samples


class Forecast(NamedTuple):
    classmates: int
    candidates: dict[str, float]  # programs and their probabilities, likeliest first
    logit: float  # of success
    stuck: float  # this chance and the next are conditional on failure
    failing: dict[str, float]  # by test

    def columns(self) -> dict[str, Any]:
        fails = 1 - float(expit(self.logit))
        return {
            "classmates": self.classmates,
            "predicted_code": next(iter(self.candidates), None),
            "candidates": [{"code": code, "probability": chance} for code, chance in self.candidates.items()],
            "p_correct": 1 - fails,
            "p_stuck": fails * self.stuck,
            "test_risks": [{"test_id": test, "p_fail": fails * chance} for test, chance in self.failing.items()],
        }


def by_retrieval(fitted: Fitted, request: Request, settings: PredictorSettings, seen: np.ndarray) -> Iterator[Forecast]:
    """The default method. The networks count only for rows whose problem they have `seen` in training."""
    tunings = [fitted.tuning[kind] for kind in request.kinds]
    generator, tracer = np.reshape([(each.generator_share, each.tracer_share) for each in tunings], (-1, 2)).T * seen
    helped = request.at[(generator > 0) & (settings.top > 0) & (settings.samples > 0)]
    samples = dict(zip(helped.tolist(), request.write(helped, settings.samples), strict=True))
    forecasts = retrieve(fitted, request.index, request.rows, request.at, settings.top, samples)
    for forecast, share, row in zip(forecasts, tracer, request.at, strict=True):
        logit = request.trace.logits[row] if share else 0  # asked for only now, so that it runs while workers search
        yield forecast._replace(logit=forecast.logit + share * (logit - forecast.logit))


def by_generator(fitted: Fitted, request: Request, settings: PredictorSettings) -> Iterator[Forecast]:
    """The paper's method: the generator's greedy program, and the tracer's chance of success."""
    programs = request.write(request.at, samples=0) if settings.top else [[]] * len(request.at)
    forecasts = retrieve(fitted, request.index, request.rows, request.at)
    for forecast, codes, logit in zip(forecasts, programs, request.trace.logits[request.at], strict=True):
        yield forecast._replace(candidates=dict.fromkeys(codes, 1.0), logit=logit)


def retrieve(
    fitted: Fitted, index: Index, rows: pl.DataFrame, at: np.ndarray, top: int = 0, samples: Samples | None = None
) -> Iterator[Forecast]:
    """Forecasts from the index alone, for the rows `at` of whole histories. This is all Python, so workers share it."""
    written = ((samples or {}).get(row, []) for row in at.tolist())
    parts = [(some, own, list(islice(written, len(own)))) for some, own in by_students(rows, at, ROWS_A_PART)]
    return chain.from_iterable(in_parallel(partial(_retrieve_part, fitted, index, top), parts, PARTS_WORTH_WORKERS))


def by_students(rows: pl.DataFrame, at: np.ndarray, size: int) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
    """`rows` and `at` cut into whole students, with about `size` rows to predict in each part."""
    students = np.flatnonzero(rows["student_id"].is_first_distinct())
    cuts = np.unique(students[np.searchsorted(students, at[::size], side="right") - 1])
    for start, end in pairwise([*cuts.tolist(), len(rows)]):
        yield rows[start:end], at[slice(*np.searchsorted(at, [start, end]))] - start


def _retrieve_part(fitted: Fitted, index: Index, top: int, part: Part) -> list[Forecast]:
    rows, at, samples = part
    records = record_features(rows, rows[at], index.answers).iter_rows(named=True)
    return [
        Forecast(
            int((situation.others & situation.pool.first).sum()),
            _candidates(fitted, situation, written, top) if top else {},
            *_outcomes(fitted, situation, record),
        )
        for situation, record, written in zip(situations(index, rows, at), records, samples, strict=True)
    ]


def _candidates(fitted: Fitted, situation: Situation, written: list[str], top: int) -> dict[str, float]:
    if not can_rank(fitted.scorers, situation):
        return {attempt.row["code"]: 1.0 for attempt in situation.attempts[-1:]}
    tuning = fitted.tuning[situation.kind]
    samples = [read_program(code, situation.profile.index.language) for code in written]
    samples = [sample for sample in samples if sample.parses]  # so a poor generator counts for less
    share = tuning.generator_share * len(samples) / (len(written) or 1)
    programs = propose(situation, expect(fitted.scorers, situation).blend(samples, share), samples)
    chances = probabilities(np.array([*programs.values()]), tuning.temperature)[:top].tolist()
    return {program.code: chance for program, chance in zip(programs, chances, strict=False)}


def _outcomes(fitted: Fitted, situation: Situation, record: Features) -> tuple[float, float, dict[str, float]]:
    def logits(outcome: str, features: Features, count: int = 1) -> np.ndarray:
        """A small course may not have shown every outcome in training."""
        scorer = fitted.scorers.get(f"{situation.kind}.{outcome}") or fitted.scorers.get(f"first.{outcome}")
        return scorer(features) if scorer else np.zeros(count)

    features, tests = record | neighbour_features(situation), situation.pool.test_ids
    stuck = 0 if record["solved"] == 1 else expit(logits("stuck", features)).item()
    failing = expit(logits("tests", failure_features(situation), len(tests))).tolist() if tests else []
    return logits("success", features).item(), stuck, dict(zip(tests, failing, strict=True))
