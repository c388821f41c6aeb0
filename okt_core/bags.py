"""Programs as bags of features, compared all at once with sparse matrix products."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import sparse

Bag = Iterable[Hashable]


class BagIndex:
    """Gives each feature a column. A feature's second occurrence has its own, so a product counts clipped matches."""

    def __init__(self) -> None:
        self._columns: dict[Hashable, int] = {}

    def row(self, bag: Bag) -> np.ndarray:
        columns = self._columns
        occurrences = ((feature, nth) for feature, count in Counter(bag).items() for nth in range(count))
        return np.array([columns.setdefault(key, len(columns)) for key in occurrences], dtype=np.int32)

    def matrix(self, rows: Sequence[np.ndarray]) -> sparse.csr_array:
        starts = np.cumsum([0, *map(len, rows)])
        columns = np.concatenate([np.empty(0, np.int32), *rows])
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns, starts), shape=(len(rows), len(self._columns)))


def overlap(left: Sequence[Bag], right: Sequence[Bag]) -> np.ndarray:
    """The F1 overlap of every left bag with every right bag: (left, right)."""
    index = BagIndex()
    both = index.matrix([index.row(bag) for bag in (*left, *right)])
    sizes = both.sum(axis=1)
    shared = (both[: len(left)] @ both[len(left) :].T).toarray()
    return 2 * shared / np.maximum(sizes[: len(left), None] + sizes[len(left) :], 1)


def ngrams(tokens: Sequence[str], order: int) -> Iterable[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(order)), strict=False)
