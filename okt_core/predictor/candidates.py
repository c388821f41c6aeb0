"""The few programs to offer for one submission: the best match to the outlook, then others unlike it."""

from dataclasses import replace

import numpy as np

from okt_core.predictor.programs import Program, closeness_to_each
from okt_core.predictor.restyle import Stylist
from okt_core.predictor.search import Outlook, improve
from okt_core.predictor.student import Situation

DONORS = 10
ROUNDS = 3
STYLE_EXAMPLES = 12
FINALISTS = 30
FIRST_ATTEMPT_INERTIA = 0.7  # students whose first answers are alike often share a source, and its layout
VARIETY = 0.5  # the merit that a candidate loses for being the same as one already chosen


def sources(situation: Situation, outlook: Outlook, samples: list[Program]) -> list[Program]:
    """Whole programs to start from, best first: classmates' answers, the student's own, and the generator's."""
    pool = situation.pool
    order = np.argsort(-outlook.merits(pool), kind="stable")
    answers = distinct([pool.programs[at] for at in order[situation.others[order]][: 4 * DONORS]])[:DONORS]
    own = [attempt.program for attempt in reversed(situation.attempts[-3:])]
    return sorted(distinct([*own, *answers, *samples]), key=outlook.merit, reverse=True)


def propose(situation: Situation, outlook: Outlook, samples: list[Program], top: int) -> dict[Program, float]:
    """Programs and their merits, best first."""
    own = [attempt.program for attempt in situation.attempts[-3:]]
    stylist = stylist_for(situation)
    donors = [
        program if program in own else replace(program, lexed=stylist.restyle(program.lexed))
        for program in sources(situation, outlook, samples)
    ]
    # A resubmission is an edit of the last attempt, so the search starts there.
    spliced = improve(own[-1] if own else donors[0], donors, outlook, situation.classroom.language, ROUNDS)
    finalists = [*sorted(spliced, key=outlook.merit, reverse=True)[:FINALISTS], *donors]
    return varied(distinct(finalists), outlook, top)


def stylist_for(situation: Situation) -> Stylist:
    earlier = [attempt for exercise in situation.exercises for attempt in exercise.ends] + situation.attempts[-1:]
    examples = [attempt.program for attempt in earlier[-STYLE_EXAMPLES:]]
    inertia = 0 if situation.attempts else FIRST_ATTEMPT_INERTIA
    return Stylist(examples, situation.classroom.layout_habits, situation.classroom.language, inertia)


def varied(programs: list[Program], outlook: Outlook, top: int) -> dict[Program, float]:
    merits = outlook.final_merits(programs)
    chosen, nearest = [int(merits.argmax())], np.zeros(len(programs))
    while len(chosen) < min(top, len(programs)):
        nearest = np.maximum(nearest, closeness_to_each(programs[chosen[-1]], programs))
        nearest[chosen] = np.inf
        chosen.append(int(np.argmax(merits - VARIETY * nearest)))
    return {programs[at]: merits[at] for at in sorted(chosen, key=lambda at: -merits[at])}


def distinct(programs: list[Program]) -> list[Program]:
    firsts: dict[tuple[str, ...], Program] = {}
    for program in programs:
        firsts.setdefault(program.wording, program)
    return list(firsts.values())
