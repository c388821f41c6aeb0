"""Lay a program out as a student would: their spacing, their braces and their indentation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from okt_core.predictor.retrieval.programs import Program
from okt_core.settings import Language
from okt_core.syntax.variables import is_name

Place = tuple[str, str]  # the sorts of token on either side of a gap
Habits = dict[tuple[Place, str], float]

_OPERATORS = {
    **dict.fromkeys(("+", "-", "*", "/", "%", "**", "//"), "arithmetic"),
    **dict.fromkeys(("&&", "||", "&", "|", "^", "?"), "logic"),
    **dict.fromkeys(("<", ">", "<=", ">=", "==", "!=", "=", "+=", "-=", "*=", "/=", "%="), "relation"),
}
_GAPS = ("", " ", "\n")
_MEMORY = 0.7  # how much of a habit outlasts each newer program
_TRUST = 3.0  # how many observations the broader habit counts for


def habits_of(programs: Iterable[Program], memory: float = _MEMORY) -> Habits:
    """How often each gap stood in each place, with later programs counting more."""
    habits: Habits = defaultdict(float)
    for age, program in enumerate(reversed(list(programs))):
        for key, count in _gap_counts(program).items():
            habits[key] += count * memory**age
    return habits


class Stylist:
    def __init__(self, own: list[Program], classmates: Habits, language: Language, inertia: float = 0) -> None:
        """`inertia` is the lead in probability that another gap needs, to replace the one that is there."""
        self.inertia = inertia
        self.own, self.classmates, self.language = habits_of(own), classmates, language
        self.indent = next((margin for program in reversed(own) for margin in program.lexed.margins()), "    ")
        self._chosen: dict[tuple[Place, str, bool], str] = {}

    def restyle(self, program: Program) -> Program:
        """The same tokens. Line breaks stay where they were, except around braces."""
        lexed = program.lexed
        unit = next(lexed.margins(), self.indent)
        if self.language == "python" and any(margin.replace(unit, "") for margin in lexed.margins()):
            unit = self.indent  # uneven margins stay as they are, or two blocks could become one
        gaps, margin = [""], ""
        for place, gap in zip(_places(lexed.tokens), lexed.gaps[1:], strict=True):
            if "\n" in gap:
                margin = gap.rpartition("\n")[2].replace(unit, self.indent)
            movable = self.language != "python" and (place[1] == "{" or place == ("}", "else"))
            chosen = self._gap(place, _plain(gap), movable)
            gaps.append("\n" + margin if chosen == "\n" else chosen)
        return program.laid_out(gaps[: len(lexed.tokens)])

    def _gap(self, place: Place, found: str, movable: bool) -> str:
        key = place, found, movable
        if key not in self._chosen:
            options = _GAPS if movable else _GAPS[2:] if found == "\n" else _GAPS[:2]
            self._chosen[key] = max(options, key=lambda gap: self._chance(place, gap, options, gap == found))
        return self._chosen[key]

    def _chance(self, place: Place, gap: str, options: tuple[str, ...], found: bool) -> float:
        """The class's habit here, adjusted by the student's habit in like places, and then in this very place."""
        chance = 0.6 if found else 0.4
        for habits, where in ((self.classmates, place), (self.own, _broadly(place)), (self.own, place)):
            seen = sum(habits.get((where, option), 0) for option in options)
            chance = (habits.get((where, gap), 0) + _TRUST * chance) / (seen + _TRUST)
        return chance + self.inertia * found


@lru_cache(maxsize=20_000)
def _gap_counts(program: Program) -> Counter[tuple[Place, str]]:
    counts = Counter(zip(_places(program.lexed.tokens), map(_plain, program.lexed.gaps[1:]), strict=True))
    for (place, gap), count in list(counts.items()):
        if _broadly(place) != place:
            counts[_broadly(place), gap] += count
    return counts


def _plain(gap: str) -> str:
    return "\n" if "\n" in gap else " " if gap else ""


def _places(tokens: list[str]) -> Iterator[Place]:
    sorts = [_sort(token) for token in tokens]
    for at in range(1, len(sorts)):
        if sorts[at] in _OPERATORS and sorts[at - 1] not in ("name", "value", ")", "]"):
            sorts[at] = "sign"
    return pairwise(sorts)


@lru_cache(maxsize=4096)
def _sort(token: str) -> str:
    if is_name(token):
        return "name"
    return "value" if token[0].isdigit() or token[-1] in "'\"" or token in ("true", "false") else token


def _broadly(place: Place) -> Place:
    left, right = place
    if family := _OPERATORS.get(left) or _OPERATORS.get(right):
        return ("operator", family)
    if right == "(" and left in ("if", "for", "while", "switch"):
        return ("control", "(")
    if right in ("{", ")"):
        return ("any", right)
    return (left, "any") if left in ("(", ",") else place
