"""Many trees as flat arrays, and batches of them in which a network handles a whole level at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

Message = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class Levels(NamedTuple):
    """Nodes from the deepest level up, each level in preorder. So the roots come last."""

    labels: torch.Tensor  # (nodes,)
    parents: torch.Tensor  # (nodes,): the parent's place in the level above
    places: torch.Tensor  # (nodes,): the node's place among its siblings
    trees: torch.Tensor  # (nodes,): its root's place in the last level
    sizes: list[int]  # nodes in each level
    trees_per_program: list[int]


@dataclass(frozen=True)
class Forest:
    labels: np.ndarray  # (nodes,): index into the vocabulary; each program's nodes are together, in preorder
    parents: np.ndarray  # (nodes,): counted from the program's first node, and -1 for a root
    starts: np.ndarray  # (programs + 1,)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def levels(self, programs: np.ndarray) -> Levels:
        sizes = self.starts[programs + 1] - self.starts[programs]
        program = np.repeat(np.arange(len(programs)), sizes)
        first = (np.cumsum(sizes) - sizes)[program]
        own = np.arange(len(program))
        nodes = self.starts[programs][program] + own - first
        is_root = self.parents[nodes] < 0
        parents = np.where(is_root, own, self.parents[nodes] + first)

        depths, roots = depths_and_roots(parents)
        order = np.argsort(-depths, kind="stable")
        in_level = np.empty_like(order)
        in_level[order] = place_in_run(depths[order])
        parents = in_level[parents[order]]
        level_sizes = np.bincount(depths)[::-1]
        # In preorder, siblings are neighbours in their level.
        places = place_in_run(depths[order] * len(order) + parents)
        return Levels(
            labels=torch.from_numpy(self.labels[nodes[order]]),
            parents=torch.from_numpy(parents),
            places=torch.from_numpy(places),
            trees=torch.from_numpy(in_level[roots[order]]),
            sizes=level_sizes.tolist(),
            trees_per_program=np.bincount(program[is_root]).tolist(),
        )


def depths_and_roots(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A root is its own parent. Each pass doubles how far up every node has looked."""
    depths = (parents != np.arange(len(parents))).astype(np.int64)
    while (further := depths[parents]).any():
        depths, parents = depths + further, parents[parents]
    return depths, parents


def place_in_run(values: np.ndarray) -> np.ndarray:
    """How many equal values come just before each one."""
    index = np.arange(len(values))
    return index - np.maximum.accumulate(np.where(np.diff(values, prepend=values[0]) != 0, index, 0))


def upward(own: torch.Tensor, batch: Levels, message: Message) -> list[torch.Tensor]:
    """Each level's vectors, where a node's is its `own` plus `message(vectors, places)` from each of its children."""
    owns, parents, places = (values.split(batch.sizes) for values in (own, batch.parents, batch.places))
    levels = [owns[0]]
    for above, parent, place in zip(owns[1:], parents, places, strict=False):
        levels.append(above.index_add(0, parent, message(levels[-1], place)))
    return levels
