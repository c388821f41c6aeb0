"""Settle on validation students how much the tracer counts, and how sure the candidates are."""

import logging
from dataclasses import replace

import numpy as np
from scipy.special import log_expit

from okt_core.predictor.fitted import Fitted, Tuning
from okt_core.predictor.forecasting import retrieve
from okt_core.predictor.request import Request
from okt_core.predictor.retrieval.candidates import probabilities, propose
from okt_core.predictor.retrieval.programs import read_program, similarities
from okt_core.predictor.retrieval.rankers import can_rank, expect
from okt_core.predictor.retrieval.situations import situations

TEMPERATURES = np.geomspace(0.02, 2, 18)
MAX_ROWS = 3000
CODE_ROWS = 300  # of those: searching is the slow part
TRACER_SPREAD = 0.15  # how far the tracer's share is thought to lie from the default, before validation

logger = logging.getLogger(__name__)


def tune(fitted: Fitted, request: Request) -> Fitted:
    """From the rows that `request` asks for."""
    if not len(request.at):
        return fitted
    at = request.at[:MAX_ROWS]
    request = replace(request, rows=request.rows[: at[-1] + 1], at=at)
    logits = np.array([each.logit for each in retrieve(fitted, request.index, request.rows, at)])
    traced, signs = request.trace.logits[at], 2 * request.rows["correct"].to_numpy()[at] - 1
    rankings, tuning = _rankings(fitted, request, at[:: -(-len(at) // CODE_ROWS)]), dict(fitted.tuning)
    for kind, default in fitted.tuning.items():
        tuning[kind] = replace(
            default,
            tracer_share=tracer_share(*((each * signs)[request.kinds == kind] for each in (logits, traced))),
            temperature=TEMPERATURES[rankings[kind].argmax()] if kind in rankings else default.temperature,
        )
        logger.info("%s: %s", kind, tuning[kind])
    return replace(fitted, tuning=tuning)


def tracer_share(own: np.ndarray, traced: np.ndarray) -> float:
    """The likeliest share, from both sides' log-odds of what really happened. Few rows leave it near the default."""
    shares = np.linspace(0, 1, 21)
    likelihood = log_expit(own + shares[:, None] * (traced - own)).sum(axis=1)
    return round(float(shares[np.argmax(likelihood - ((shares - Tuning.tracer_share) / TRACER_SPREAD) ** 2 / 2)]), 2)


def _rankings(fitted: Fitted, request: Request, at: np.ndarray) -> dict[str, np.ndarray]:
    """For each kind and temperature, the log-likelihood that was given to the candidates nearest the real programs."""
    totals: dict[str, np.ndarray] = {}
    for situation in situations(request.index, request.rows, at):
        if can_rank(fitted.scorers, situation):
            programs = propose(situation, expect(fitted.scorers, situation), [])
            nearest = similarities([read_program(situation.row["code"], request.index.language), *programs])[0, 1:]
            chances = probabilities(np.array([*programs.values()]), TEMPERATURES[:, None])[:, nearest.argmax()]
            totals[situation.kind] = totals.get(situation.kind, 0) + np.log(chances)
    return totals
