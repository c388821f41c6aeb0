"""The programs to offer for one submission: the best match to what is expected, then others unlike it."""

from itertools import islice

import numpy as np

from okt_core.predictor.retrieval.programs import Program, similarities
from okt_core.predictor.retrieval.restyle import Stylist
from okt_core.predictor.retrieval.search import Expectation, improve
from okt_core.predictor.retrieval.situations import Situation

DONORS = {"first": 10, "edit": 5}
ROUNDS = 2
STYLE_EXAMPLES = 6
FINALISTS = 15
FIRST_ATTEMPT_INERTIA = 0.7  # students whose first answers are alike often share a source, and its layout
VARIETY = 0.5  # the score that a candidate loses for being the same as one already chosen


def sources(situation: Situation, expected: Expectation, samples: list[Program]) -> list[Program]:
    """Whole programs to start from, best first: classmates' answers, the student's own, and the generator's."""
    pool, count = situation.pool, DONORS[situation.kind]
    order = np.argsort(-expected.scores(pool), kind="stable")
    best = distinct([pool.programs[at] for at in order[situation.others[order]][: 4 * count]])
    answers = [program.uncommented for program in best[:count]]
    own = [attempt.program for attempt in reversed(situation.attempts[-3:])]
    return sorted(distinct([*own, *answers, *samples]), key=expected.score, reverse=True)


def propose(situation: Situation, expected: Expectation, samples: list[Program]) -> dict[Program, float]:
    """Programs and their scores, best first."""
    own = [attempt.program for attempt in situation.attempts[-3:]]
    stylist = stylist_for(situation)
    donors = [
        program if program in own else stylist.restyle(program) for program in sources(situation, expected, samples)
    ]
    # A resubmission is an edit of the last attempt, so the search starts there.
    spliced = improve(own[-1] if own else donors[0], donors, expected, ROUNDS)
    return varied(distinct([*islice(spliced, FINALISTS), *donors]), expected)


def stylist_for(situation: Situation) -> Stylist:
    examples = [attempt.program for attempt in (situation.profile.firsts + situation.attempts[-1:])[-STYLE_EXAMPLES:]]
    index = situation.profile.index
    return Stylist(examples, index.layout_habits, index.language, 0 if situation.attempts else FIRST_ATTEMPT_INERTIA)


def varied(programs: list[Program], expected: Expectation) -> dict[Program, float]:
    """Maximal marginal relevance: each program's score is marked down for its similarity to those before it."""
    scores, similarity = expected.final_scores(programs), similarities(programs)
    order, marginal, nearest = [int(scores.argmax())], [], np.zeros(len(programs))
    while len(order) < len(programs):
        nearest = np.maximum(nearest, similarity[order[-1]])
        nearest[order[-1]] = np.inf
        order.append(int(np.argmax(scores - VARIETY * nearest)))
        marginal.append(scores[order[-1]] - VARIETY * nearest[order[-1]])
    # The best is marked down as the second is, so that the two compare.
    best = scores[order[0]] - VARIETY * similarity[order[0], order[:2][-1]]
    return dict(zip((programs[at] for at in order), [best, *marginal], strict=True))


def probabilities(scores: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
    """For programs in order, the chance of being the nearest to the real one, of all that were considered."""
    odds = np.exp((scores - scores[0]) / temperature) / np.arange(1, len(scores) + 1)
    return odds / odds.sum(axis=-1, keepdims=True)


def distinct(programs: list[Program]) -> list[Program]:
    firsts: dict[tuple[str, ...], Program] = {}
    for program in programs:
        firsts.setdefault(program.words, program)
    return list(firsts.values())
