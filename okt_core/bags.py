"""Programs as bags of hashed terms, compared all at once with sparse matrix products."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import sparse

Bag = Iterable[Hashable]

MIXER = np.uint64(0x9E3779B97F4A7C15)
KIND_SHIFT = 61  # a term's top three bits say which kind it is


def as_terms(hashes: np.ndarray, kinds: np.ndarray | int = 0) -> np.ndarray:
    """Sorted and distinct. A second occurrence is a term of its own, so that shared terms count clipped matches."""
    terms = np.sort(hashes * MIXER >> 4 | kinds << KIND_SHIFT)
    places = np.arange(len(terms), dtype=np.uint64)
    firsts = places.copy()
    firsts[1:] *= terms[1:] != terms[:-1]
    return terms + places - np.maximum.accumulate(firsts)


def incidence(bags: Sequence[np.ndarray]) -> tuple[np.ndarray, sparse.csr_array]:
    """All the bags' terms, and which bag has which: (bags, terms)."""
    terms, columns = np.unique(np.concatenate([np.empty(0, np.uint64), *bags]), return_inverse=True)
    starts = np.cumsum([0, *map(len, bags)], dtype=np.int32)
    ones = np.ones(len(columns), np.float32)
    return terms, sparse.csr_array((ones, columns.astype(np.int32), starts), shape=(len(bags), len(terms)))


def overlap(left: Sequence[Bag], right: Sequence[Bag]) -> np.ndarray:
    """The F1 overlap of every left bag with every right bag: (left, right)."""
    _, both = incidence([as_terms(np.fromiter(map(hash, bag), np.int64).view(np.uint64)) for bag in (*left, *right)])
    sizes = both.sum(axis=1)
    shared = (both[: len(left)] @ both[len(left) :].T).toarray()
    return 2 * shared / np.maximum(sizes[: len(left), None] + sizes[len(left) :], 1)


def ngrams(tokens: Sequence[str], order: int) -> Iterable[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(order)), strict=False)
