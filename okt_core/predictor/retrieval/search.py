"""Find the programs that best match a forecast of terms, by splicing statements from one program into another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from okt_core.predictor.retrieval.pool import Pool
from okt_core.predictor.retrieval.programs import KINDS, Program, f_score, kinds_of, locate
from okt_core.syntax.lexer import Lexed

MAX_ALIGNED = 3000  # tokens
_OPENERS, _CLOSERS = frozenset("({["), frozenset(")}]")


@dataclass(frozen=True)
class Expectation:
    """What the next program is expected to hold."""

    terms: np.ndarray
    chances: np.ndarray
    sizes: np.ndarray
    recall_weight: float = 1
    examples: dict[Program, float] = field(default_factory=dict)  # whole programs that it may be like, with weights
    _scores: dict[Program, float] = field(default_factory=dict, init=False)

    def score(self, program: Program) -> float:
        """The program's expected overlap with the next one."""
        if program not in self._scores:
            places, found = locate(self.terms, program.terms)
            shared = np.bincount(kinds_of(program.terms[found]), self.chances[places[found]], KINDS)
            self._scores[program] = float(f_score(shared, program.sizes, self.sizes, self.recall_weight))
        return self._scores[program]

    def scores(self, pool: Pool) -> np.ndarray:
        return f_score(pool.matches(self.terms, self.chances), pool.sizes, self.sizes, self.recall_weight)

    def final_scores(self, programs: list[Program]) -> np.ndarray:
        """Terms ignore order, so finalists are also judged by the token sequence that they share with examples."""
        scores = np.array([self.score(program) for program in programs])
        if not self.examples:
            return scores
        ours, theirs = ([each.words[:MAX_ALIGNED] for each in side] for side in (programs, self.examples))
        aligned = cdist(ours, theirs, scorer=Indel.normalized_similarity)
        return (scores + np.average(aligned, axis=1, weights=list(self.examples.values()))) / 2

    def blend(self, programs: list[Program], share: float) -> Self:
        """What to expect if, with chance `share`, the next program is one of these."""
        if not programs or not share:
            return self
        each = share / len(programs)
        terms, places = np.unique(
            np.concatenate([self.terms, *(program.terms for program in programs)]), return_inverse=True
        )
        chances = np.concatenate([(1 - share) * self.chances, np.full(len(places) - len(self.terms), each)])
        sizes = (1 - share) * self.sizes + each * np.sum([program.sizes for program in programs], axis=0)
        examples = {example: (1 - share) * weight for example, weight in self.examples.items()}
        for program in programs if examples else []:
            examples[program] = examples.get(program, 0) + each
        return replace(self, terms=terms, chances=np.bincount(places, chances), sizes=sizes, examples=examples)


def improve(start: Program, donors: list[Program], expected: Expectation, rounds: int) -> Iterator[Program]:
    """Climb from `start`, taking a donor's statements while that raises its score. Gives all it tried, best first."""

    def best_first(programs: Iterable[Program]) -> Iterator[Program]:
        ranked = sorted(programs, key=expected.score, reverse=True)
        return (program for program in ranked if not start.parses or program.parses)

    best, tried = start, {tuple(start.lexed.tokens): start}
    for _ in range(rounds):
        gains = {}
        for donor in donors:
            for lexed in splices(best.lexed, donor.lexed):
                if tuple(lexed.tokens) not in tried:
                    program = tried[tuple(lexed.tokens)] = Program.of(lexed, start.language)
                    if expected.score(program) > expected.score(best):
                        gains[program] = donor
        best, donors = next(best_first(gains), best), list(dict.fromkeys(gains.values()))
    return best_first(tried.values())


def splices(host: Lexed, donor: Lexed) -> Iterator[Lexed]:
    """The host with one stretch replaced by what the donor has there, for each stretch that keeps brackets paired."""
    (ours, our_cuts), (theirs, their_cuts) = _statements(host), _statements(donor)
    hunks: list[list[int]] = []
    for step in Indel.opcodes(ours, theirs):
        if step.tag != "equal":
            span = [
                our_cuts[step.src_start],
                our_cuts[step.src_end],
                their_cuts[step.dest_start],
                their_cuts[step.dest_end],
            ]
            if hunks and hunks[-1][1] == span[0] and hunks[-1][3] == span[2]:
                span[::2] = hunks.pop()[::2]
            hunks.append(span)
    our_depths, their_depths = _depths(host.tokens), _depths(donor.tokens)
    for index, (start, _, their_start, _) in enumerate(hunks):
        for _, end, _, their_end in hunks[index:]:
            if our_depths[end] - our_depths[start] == their_depths[their_end] - their_depths[their_start]:
                yield _replaced(host, slice(start, end), donor, slice(their_start, their_end))
                break


def _replaced(host: Lexed, ours: slice, donor: Lexed, theirs: slice) -> Lexed:
    tokens, gaps = list(host.tokens), list(host.gaps)
    tokens[ours], gaps[ours] = donor.tokens[theirs], donor.gaps[theirs]
    if host.gaps[ours] and donor.gaps[theirs] and host.gaps[ours.start].strip():
        gaps[ours.start] = host.gaps[ours.start]  # the student's comment above the statement stays
    return Lexed(tokens, gaps)


def _statements(lexed: Lexed) -> tuple[list[tuple[str, ...]], list[int]]:
    """The program's statements, and the token at which each starts."""
    tokens = lexed.tokens
    cuts = [
        at
        for at, token in enumerate(tokens)
        if at == 0 or "\n" in lexed.gaps[at] or token in ("{", "}") or tokens[at - 1] in ("{", "}", ";")
    ] + [len(tokens)]
    return [tuple(tokens[start:end]) for start, end in pairwise(cuts)], cuts


def _depths(tokens: list[str]) -> list[int]:
    return list(accumulate(((token in _OPENERS) - (token in _CLOSERS) for token in tokens), initial=0))
