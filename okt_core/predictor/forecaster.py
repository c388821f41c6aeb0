"""What to expect of one kind of submission: the features of its code, and how it will fare."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax
from torch import nn

from okt_core.predictor.evidence import about_answers, about_features
from okt_core.predictor.programs import Program
from okt_core.predictor.scorers import Scorer
from okt_core.predictor.search import Outlook
from okt_core.predictor.signs import signs_of_failing_tests, signs_of_success
from okt_core.predictor.student import Situation
from okt_core.training.weights import load_weights, read_config, save_model

UNSEEN = "_unseen"
EXAMPLES = 60  # of the likeliest answers, with which a first attempt's finalists are aligned
REWRITTEN = 0.25  # how far a resubmission's expected size moves from the last attempt's toward the classmates'
EDIT_RECALL = 3  # programs grow, and with equal weights on recall and precision, edits come out too short


def kind_of(situation: Situation) -> str:
    """Each kind of submission has a forecaster of its own."""
    return ("edit" if situation.attempts else "first") + (UNSEEN if situation.pool.borrowed else "")


def weigh(weigher: Scorer, situation: Situation) -> np.ndarray:
    """For each of the pool's answers, the chance that the next program is like it."""
    return softmax(np.where(situation.others, weigher.score(about_answers(situation)), -np.inf))


@dataclass(frozen=True)
class Tuning:
    """What is settled on validation students."""

    generator_share: float = 0  # of the outlook, for the generator's samples
    tracer_share: float = 0  # of the log-odds of success, for the tracer's
    temperature: float = 0.05  # turns the candidates' merits into probabilities


class Prospects(NamedTuple):
    logit: float  # of success
    stuck: float  # this chance and the next are conditional on failure
    failing: dict[str, float]  # by test


class Forecaster(nn.Module):
    def __init__(self, scorers: dict[str, Scorer], tuning: Tuning) -> None:
        super().__init__()
        self.scorers: Any = nn.ModuleDict(scorers)  # answers, features, success, stuck and tests
        self.tuning = tuning

    def weigh(self, situation: Situation) -> np.ndarray:
        return weigh(self.scorers["answers"], situation)

    def outlook(self, situation: Situation, weights: np.ndarray) -> Outlook:
        features, evidence = about_features(situation, weights)
        outlook = Outlook(features, expit(self.scorers["features"].score(evidence)), weights @ situation.pool.sizes)
        if not situation.attempts:
            examples: dict[Program, float] = defaultdict(float)
            for at in np.argsort(-weights, kind="stable")[:EXAMPLES]:
                examples[situation.pool.programs[at]] += weights[at]
            return replace(outlook, examples=examples)
        sizes = REWRITTEN * outlook.sizes + (1 - REWRITTEN) * situation.attempts[-1].program.sizes
        return replace(outlook, sizes=sizes, recall_weight=EDIT_RECALL)

    def prospects(self, situation: Situation, weights: np.ndarray) -> Prospects:
        signs = signs_of_success(situation, weights)[situation.pool.borrowed]
        solved = any(attempt.row["correct"] for attempt in situation.attempts)
        failing = expit(self.scorers["tests"].score(signs_of_failing_tests(situation, weights)))
        return Prospects(
            float(self.scorers["success"].score(signs)),
            0 if solved else float(expit(self.scorers["stuck"].score(signs))),
            dict(zip(situation.pool.test_ids, failing.tolist(), strict=True)),
        )


def save_forecasters(forecasters: dict[str, Forecaster], folder: Path) -> None:
    config = {
        kind: {"shapes": {name: scorer.shape for name, scorer in each.scorers.items()}, "tuning": vars(each.tuning)}
        for kind, each in forecasters.items()
    }
    save_model(nn.ModuleDict(forecasters), config, folder)


def load_forecasters(folder: Path) -> dict[str, Forecaster]:
    forecasters = {
        kind: Forecaster({name: Scorer(*shape) for name, shape in each["shapes"].items()}, Tuning(**each["tuning"]))
        for kind, each in read_config(folder).items()
    }
    load_weights(nn.ModuleDict(forecasters), folder)
    return forecasters
