"""Which items go in which batch, and batches that are built only when they are needed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

POOL = 8  # batches that are sorted together: more means less padding, and less mixing


class Batches(Sequence):
    """`build(group)` for each group, on demand. So a resumed run, or one of several processes, builds only its own."""

    def __init__(self, groups: Sequence[Any], build: Callable[[Any], Any]) -> None:
        self.groups = groups
        self.build = build

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, index: Any) -> Any:
        return self.build(self.groups[index])


def chunks(items: np.ndarray, size: int) -> list[np.ndarray]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def by_length(lengths: np.ndarray, size: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
    """Groups of `size` indices of similar length: shuffled if there is a generator, otherwise shortest first."""
    if rng is None:
        return chunks(np.argsort(lengths, kind="stable"), size)
    pools = chunks(rng.permutation(len(lengths)), size * POOL)
    groups = [pool[group] for pool in pools for group in by_length(lengths[pool], size)]
    return [groups[index] for index in rng.permutation(len(groups))]


def by_budget(lengths: np.ndarray, budget: int) -> list[np.ndarray]:
    """Groups of indices, longest first, that hold at most `budget` cells once padded. A longer item goes alone."""
    order = np.argsort(-lengths, kind="stable")
    groups = []
    while len(order):
        size = max(1, budget // max(1, int(lengths[order[0]])))
        groups.append(order[:size])
        order = order[size:]
    return groups
