"""Corpus-level CodeBLEU, kept as counts for each pair, so that scoring any set of pairs is a sum."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from importlib.resources import files

import numpy as np

from okt_core.bags import Bag, ngrams, overlap
from okt_core.evaluation.structure import find_structures
from okt_core.settings import Language
from okt_core.syntax.lexer import lex

ORDERS = range(1, 5)
PARTS = ("ngram_match", "weighted_ngram_match", "syntax_match", "dataflow_match")
PLAIN_WEIGHT = 0.2  # of a token that is not a keyword
SMOOTHING = 0.1  # stands in for a count of no matches

# The columns of a pair's counts.
MATCHED, PREDICTED, ACTUAL = slice(0, 4), slice(4, 8), slice(8, 12)  # n-grams of each order
WEIGHED_MATCHED, WEIGHED_ACTUAL, PAIRS, PREDICTED_LENGTH, ACTUAL_LENGTH = range(12, 17)
SUBTREES_MATCHED, SUBTREES, EDGES_MATCHED, EDGES = range(17, 21)
WIDTH = 21

Grams = list[Counter[tuple[str, ...]]]


class CodeBleu:
    """Analyses each distinct program once, and then compares any two of them."""

    def __init__(self, codes: Iterable[str], language: Language) -> None:
        distinct = list(dict.fromkeys(codes))
        self._structures = dict(zip(distinct, find_structures(distinct, language), strict=True))
        self._keywords = set((files("codebleu") / "keywords" / f"{language}.txt").read_text("utf-8").split())
        recent = lru_cache(maxsize=1024)
        self._words = recent(partial(_grams, str.split))
        self._lexemes = recent(partial(_grams, lambda code: lex(code, language).tokens))

    def closeness(self, left: Sequence[str], right: Sequence[str]) -> np.ndarray:
        """(left, right): the F1 overlap of each kind of CodeBLEU's features, weighted as CodeBLEU weighs them."""
        kinds = ([self._bags(code) for code in side] for side in (left, right))
        left_bags, right_bags = (zip(*bags, strict=True) for bags in kinds)
        return np.average(list(map(overlap, left_bags, right_bags, strict=False)), axis=0, weights=[1, 1, 1, 1, 2, 2])

    def counts(self, predicted: Sequence[str], actual: Sequence[str], lexed: bool = False) -> np.ndarray:
        """(pairs, WIDTH), on whitespace tokens or the lexer's. Pairs of one problem are quickest side by side."""
        grams = self._lexemes if lexed else self._words
        pairs = list(zip(predicted, actual, strict=True))
        counted = {
            pair: [*self._token_counts(*map(grams, pair)), *self._structure_counts(*pair)]
            for pair in dict.fromkeys(pairs)
        }
        return np.array([counted[pair] for pair in pairs], dtype=float).reshape(-1, WIDTH)

    def _bags(self, code: str) -> list[Bag]:
        return [*self._words(code), *self._structures[code]]

    def _token_counts(self, predicted: Grams, actual: Grams) -> list[float]:
        matched = [_shared(*both) for both in zip(predicted, actual, strict=True)]
        sizes = [max(1, grams.total()) for grams in (*predicted, *actual)]
        keywords = Counter({gram: count for gram, count in actual[0].items() if gram[0] in self._keywords})
        weighed_matched = _weigh(matched[0], _shared(predicted[0], keywords))
        weighed_actual = max(1, _weigh(actual[0].total(), keywords.total()))
        return [*matched, *sizes, weighed_matched, weighed_actual, 1, predicted[0].total(), actual[0].total()]

    def _structure_counts(self, predicted: str, actual: str) -> list[int]:
        predicted_subtrees, predicted_edges = self._structures[predicted]
        subtrees, edges = self._structures[actual]
        found = sum(map(set(predicted_subtrees).__contains__, subtrees))
        return [found, len(subtrees), _shared(Counter(predicted_edges), Counter(edges)), len(edges)]


def parts(counts: np.ndarray) -> np.ndarray:
    """(..., WIDTH) summed counts to (..., 4) parts. A part of which the real programs have nothing is NaN."""
    length = counts[..., PREDICTED_LENGTH]
    weighed_matched, weighed_actual = counts[..., MATCHED].copy(), counts[..., ACTUAL].copy()
    weighed_matched[..., 0], weighed_actual[..., 0] = counts[..., WEIGHED_MATCHED], counts[..., WEIGHED_ACTUAL]
    with np.errstate(divide="ignore", invalid="ignore"):
        ngram = _bleu(counts[..., MATCHED], counts[..., PREDICTED], length, counts[..., ACTUAL_LENGTH])
        # In this part the package takes every real program to be two tokens long. Published figures share the fault.
        weighted = _bleu(weighed_matched, weighed_actual, length, 2 * counts[..., PAIRS])
        syntax = counts[..., SUBTREES_MATCHED] / counts[..., SUBTREES]
        dataflow = counts[..., EDGES_MATCHED] / counts[..., EDGES]
    return np.stack([ngram, weighted, syntax, dataflow], axis=-1)


def codebleu(counts: np.ndarray) -> np.ndarray:
    """The plain mean of the parts: of a corpus, given summed counts, or of each pair, given a row for each."""
    mean = np.nanmean(parts(counts), axis=-1)
    return np.where(counts[..., PAIRS] > 0, mean, np.nan)


def _bleu(matched: np.ndarray, total: np.ndarray, length: np.ndarray, expected_length: np.ndarray) -> np.ndarray:
    brevity = np.minimum(0, 1 - expected_length / length)
    shares = np.where(matched > 0, matched, SMOOTHING) / total
    return np.where(matched[..., 0] > 0, np.exp(brevity + np.log(shares).mean(axis=-1)), 0)


def _grams(tokenise: Callable[[str], list[str]], code: str) -> Grams:
    tokens = tokenise(code)
    return [Counter(ngrams(tokens, order)) for order in ORDERS]


def _shared(left: Counter, right: Counter) -> int:
    both = left.keys() & right.keys()
    return sum(map(min, map(left.__getitem__, both), map(right.__getitem__, both), strict=False))


def _weigh(tokens: int, keywords: int) -> float:
    return keywords + PLAIN_WEIGHT * (tokens - keywords)
