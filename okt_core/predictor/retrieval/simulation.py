"""A made-up class's first attempts at a problem, about as varied as a real class's."""

from collections import Counter

import numpy as np

from okt_core.predictor.retrieval.pool import Pool
from okt_core.predictor.retrieval.programs import Program
from okt_core.predictor.retrieval.search import splices
from okt_core.settings import Language
from okt_core.syntax.variables import variable_positions

DONORS = 25  # the nearest answers, of which one lends a stretch of statements


def simulate_class(pool: Pool, size: int, language: Language, rng: np.random.Generator) -> list[tuple[int, Program]]:
    """For each student, the answer that theirs is drawn from, and their program.

    An answer that several classmates gave is kept as it is. One that nobody repeated stands for the chance of a program
    not seen before (Good and Turing's estimate), so it is made into one with a stretch of a similar answer.
    """
    firsts = np.flatnonzero(pool.first)
    counts = Counter(pool.programs[at].words for at in firsts)
    taken, drawn = {program.words for program in pool.programs}, []
    for at in np.concatenate([rng.permutation(firsts) for _ in range(0, size, len(firsts))])[:size].tolist():
        program = pool.programs[at].uncommented
        if counts[program.words] == 1:
            program = _variant(pool, at, taken, language, rng)
            taken.add(program.words)
        drawn.append((at, program))
    return drawn


def _variant(pool: Pool, at: int, taken: set[tuple[str, ...]], language: Language, rng: np.random.Generator) -> Program:
    host = pool.programs[at].uncommented
    variables = _variables(host)
    nearest = np.argsort(-pool.similarity(host) * (pool.correct == pool.correct[at]), kind="stable")[:DONORS]
    for donor in rng.permutation(nearest):
        for lexed in splices(host.lexed, pool.programs[donor].uncommented.lexed):
            variant = Program.of(lexed, language)
            if variant.words not in taken and _variables(variant) == variables and variant.parses:
                return variant
    return host


def _variables(program: Program) -> dict[str, str]:
    """Each with the token before its first use, so that a splice neither loses a declaration nor needs a new one."""
    tokens = program.lexed.tokens
    return {tokens[at]: tokens[at - 1] for at in reversed(variable_positions(tokens))}
