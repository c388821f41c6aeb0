"""Settle on validation students how much the generator and the tracer count, and how sure the candidates are."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import log_expit, log_softmax

from okt_core.predictor.candidates import propose, sources
from okt_core.predictor.consensus import Consensus
from okt_core.predictor.forecaster import UNSEEN, Tuning, kind_of
from okt_core.predictor.programs import closeness, read_program
from okt_core.predictor.request import Request

SHARES = np.array([0, 0.15, 0.3, 0.5, 0.8])
TEMPERATURES = np.geomspace(0.01, 0.5, 18)
MAX_ROWS = 3000
CODE_ROWS = 300  # of those: sampling and searching are the slow part

logger = logging.getLogger(__name__)


def tune(method: Consensus, request: Request, top: int) -> None:
    """Set the tuning of each of the method's forecasters, from the rows that `request` asks for."""
    if not len(request.at):
        return
    at = request.at[:MAX_ROWS]
    request = replace(request, rows=request.rows[: at[-1] + 1], at=at)
    outcomes = _outcomes(method, request, top)
    for (kind,), rows in outcomes.group_by("kind", maintain_order=True):
        if kind.endswith(UNSEEN):
            continue
        searched = rows.drop_nulls()
        tuning = Tuning(best_share(searched, "closeness"), best_share(rows, "success"))
        if len(searched):
            tuning = replace(tuning, temperature=TEMPERATURES[np.sum(searched["ranking"].to_list(), axis=0).argmax()])
        logger.info("%s: %s", kind, tuning)
        method.forecasters[kind].tuning = tuning
        # The networks have trained on every problem that validation shows, so it cannot judge them on unseen ones.
        if unseen := method.forecasters.get(kind + UNSEEN):
            unseen.tuning = replace(tuning, tracer_share=0)


def _outcomes(method: Consensus, request: Request, top: int) -> pl.DataFrame:
    """For each row, how well each share and each temperature would have done. Higher is better."""
    searched = request.at[:: -(-len(request.at) // CODE_ROWS)].tolist()
    samples = method.sample(request, searched) if method.samples else {at: [] for at in searched}
    outcomes = []
    for at, situation, forecaster in method.walk(request):
        row, weights = request.rows.row(at, named=True), forecaster.weigh(situation)
        logits = (1 - SHARES) * forecaster.prospects(situation, weights).logit + SHARES * request.trace.logits[at]
        outcome = {"kind": kind_of(situation), "student_id": row["student_id"], "closeness": None, "ranking": None}
        outcome["success"] = log_expit(logits if row["correct"] else -logits).tolist()
        if at in samples:
            outlook, real = forecaster.outlook(situation, weights), read_program(row["code"], method.classroom.language)
            picks = [
                sources(situation, outlook.blend(samples[at], share), samples[at] if share else [])[0]
                for share in SHARES
            ]
            outcome["closeness"] = [closeness(pick, real) for pick in picks]
            programs = propose(situation, outlook, [], top)
            nearest = np.argmax([closeness(program, real) for program in programs])
            merits = np.array(list(programs.values()))
            outcome["ranking"] = log_softmax(merits / TEMPERATURES[:, None], axis=1)[:, nearest].tolist()
        outcomes.append(outcome)
    return pl.DataFrame(outcomes, infer_schema_length=None)


def best_share(rows: pl.DataFrame, column: str) -> float:
    """The share whose gain over 0 is largest after taking off its standard error across students."""
    students, which = np.unique(rows["student_id"].to_numpy(), return_inverse=True)
    if len(students) < 2:
        return 0.0
    totals = np.zeros((len(students), len(SHARES)))
    np.add.at(totals, which, rows[column].to_list())
    gains = totals - totals[:, :1]
    return float(SHARES[np.argmax(gains.mean(axis=0) - gains.std(axis=0, ddof=1) / np.sqrt(len(students)))])
