"""A program as a set of terms that layout cannot change: n-grams of its words, and of their sorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self
from zlib import crc32

import numpy as np

from okt_core.bags import KIND_SHIFT, MIXER, as_terms, incidence
from okt_core.settings import Language
from okt_core.syntax.lexer import Lexed, lex, strip_comments, words
from okt_core.syntax.sitter import is_valid
from okt_core.syntax.variables import is_name, variable_positions

WORDS, SORTS = 0, 1
GRAMS = ((WORDS, 1), (WORDS, 2), (WORDS, 4), (WORDS, 6), (SORTS, 3), (SORTS, 8))  # each is a kind of term
SHARES = np.array([1 / 8] * 6 + [1 / 4], np.float32)
KINDS = len(SHARES)
MAX_CHARACTERS = 20_000  # the rest of a longer program is not compared
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%="}
_OPERATORS = frozenset(["+", "-", "*", "/", "%", "&&", "||", "<", ">", "<=", ">=", "==", "!="])


@dataclass(frozen=True, eq=False)
class Program:
    """Most programs are only compared, so none is lexed or parsed until that is asked for."""

    code: str
    language: Language

    @classmethod
    def of(cls, lexed: Lexed, language: Language) -> Self:
        program = cls(lexed.text(), language)
        vars(program)["lexed"] = lexed
        return program

    def laid_out(self, gaps: list[str]) -> Self:
        """With other space between its tokens, unless that fuses two of them, as in `a - -b`."""
        other = self.of(Lexed(self.lexed.tokens, gaps), self.language)
        vars(other)["terms"] = self.terms
        return other if other.words == self.words else self

    @cached_property
    def lexed(self) -> Lexed:
        return lex(self.code, self.language, keep_comments=True)

    @cached_property
    def uncommented(self) -> Program:
        """As a classmate's program may be shown: they sign their comments."""
        return read_program(strip_comments(self.code, self.language), self.language)

    @cached_property
    def parses(self) -> bool:
        return is_valid(self.code[:MAX_CHARACTERS], self.language)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Equal for programs that differ only in layout and comments."""
        return words(self.code[:MAX_CHARACTERS], self.language)

    @cached_property
    def terms(self) -> np.ndarray:
        """Sorted 64-bit hashes whose highest bits give the kind."""
        singles = np.frombuffer(b"".join(map(_hashes, self.words)), np.uint32).reshape(-1, 2).T.astype(np.uint64)
        runs = [singles]
        for start in range(1, GRAMS[-1][1]):
            runs.append(runs[-1][:, :-1] * MIXER + singles[:, start:])
        bags = [runs[order - 1][row] for row, order in GRAMS]
        bags.append(np.array(_variable_uses(self.words), np.uint64))
        return as_terms(np.concat(bags), np.arange(KINDS, dtype=np.uint64).repeat([*map(len, bags)]))

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many terms of each kind it has."""
        return np.bincount(kinds_of(self.terms), minlength=KINDS).astype(np.float32)


read_program = lru_cache(maxsize=20_000)(Program)


def kinds_of(terms: np.ndarray) -> np.ndarray:
    return (terms >> KIND_SHIFT).astype(np.intp)


def locate(known: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each term stands in the sorted array `known`, and whether it is there at all."""
    if not len(known):
        return np.zeros(len(terms), np.intp), np.zeros(len(terms), bool)
    places = np.minimum(np.searchsorted(known, terms), len(known) - 1)
    return places, known[places] == terms


def f_score(shared: np.ndarray, sizes: np.ndarray, wanted: np.ndarray, recall_weight: float = 1) -> np.ndarray:
    """The F-score of each kind of term, averaged by SHARES. All three are (..., KINDS)."""
    return ((1 + recall_weight) * shared / np.maximum(sizes + recall_weight * wanted, 1)) @ SHARES


def similarities(programs: list[Program]) -> np.ndarray:
    """Each program's similarity to each, from 0 to 1."""
    terms, held = incidence([program.terms for program in programs])
    by_kind = np.split(held.toarray(), np.searchsorted(kinds_of(terms), range(1, KINDS)), axis=1)
    sizes = np.array([program.sizes for program in programs])
    return f_score(np.stack([each @ each.T for each in by_kind], axis=-1), sizes[:, None], sizes)


@lru_cache(maxsize=50_000)
def _hashes(word: str) -> bytes:
    """Of the word, and of its sort: what a syntax tree without names, values and operators would keep of it."""
    sort = "name" if is_name(word) else "number" if word[0].isdigit() else "operator" if word in _OPERATORS else word
    sort = "string" if word[-1] in "'\"" else sort
    return np.array([crc32(each.encode(errors="replace")) for each in (word, sort)], np.uint32).tobytes()


def _variable_uses(tokens: Sequence[str]) -> list[int]:
    """Each read and each write, with variables numbered as they appear, so that their names do not matter."""
    numbers: dict[str, int] = {}
    return [
        2 * numbers.setdefault(tokens[at], len(numbers)) + (at + 1 < len(tokens) and tokens[at + 1] in _ASSIGNMENTS)
        for at in variable_positions(tokens)
    ]
