"""What to expect of the next program: one ranker weighs classmates' answers, and another gives each term a chance."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from okt_core.predictor.retrieval.features import answer_features, term_features
from okt_core.predictor.retrieval.programs import Program
from okt_core.predictor.retrieval.search import Expectation
from okt_core.predictor.retrieval.situations import Situation
from okt_core.predictor.scorers import Scorers

EXAMPLES = 60  # of the likeliest answers, with which a first attempt's finalists are aligned
REWRITTEN = 0.25  # how far a resubmission's expected size moves from the last attempt's toward the classmates'
# Recall's weight beside precision's. At 1, first attempts come out short, and few changes are foreseen.
RECALL = {"first": 1.3, "edit": 2}


def weigh(scorers: Scorers, situation: Situation) -> np.ndarray:
    """For each of the pool's answers, the chance that the next program is like it."""
    scores = scorers[f"{situation.kind}.answers"](answer_features(situation))
    return softmax(np.where(situation.others, scores, -np.inf))


def expect(scorers: Scorers, situation: Situation) -> Expectation:
    weights = weigh(scorers, situation)
    terms, features = term_features(situation, weights)
    chances = expit(scorers[f"{situation.kind}.terms"](features))
    expected = Expectation(terms, chances, weights @ situation.pool.sizes, RECALL[situation.kind])
    if not situation.attempts:
        examples: dict[Program, float] = defaultdict(float)
        for at in np.argsort(-weights, kind="stable")[:EXAMPLES]:
            examples[situation.pool.programs[at]] += weights[at]
        return replace(expected, examples=examples)
    sizes = REWRITTEN * expected.sizes + (1 - REWRITTEN) * situation.attempts[-1].program.sizes
    return replace(expected, sizes=sizes)


def can_rank(scorers: Scorers, situation: Situation) -> bool:
    """It takes a classmate's answer, and a training log that showed this kind of submission."""
    return bool(situation.others.any()) and f"{situation.kind}.terms" in scorers
