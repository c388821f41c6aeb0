"""Examples of many lengths, packed side by side into a few rows with hardly any padding."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from okt_core.generator.examples import Examples

PADDING = -1
WIDENING = 1.02
SHORTEST_ROW = 128  # tokens. Longer rows pack tighter, but attention costs the square of their length.


class Packed(NamedTuple):
    """Each tensor is (rows, width)."""

    tokens: Tensor
    positions: Tensor  # from 0 in each example
    owners: Tensor  # which of the batch's examples a token belongs to, or PADDING
    in_prompt: Tensor
    targets: Tensor  # the next token where that is code, or else PADDING
    sources: Tensor  # each token's place in the examples' tokens

    def visible(self) -> Tensor:
        """(rows, width, width): a token sees only itself and what comes before it in its own example."""
        return (self.owners[:, :, None] == self.owners[:, None, :]).tril()


def pack(examples: Examples, indices: np.ndarray, contexts_only: bool = False) -> Packed:
    """An example's last token is only predicted, so it takes no room."""
    lengths = examples.context_lengths[indices] if contexts_only else examples.lengths[indices] - 1
    rows = max(1, lengths.sum() // max(lengths.max(), SHORTEST_ROW))
    width = math.ceil(lengths.sum() / rows)
    while (places := _first_fit(lengths, rows, width)) is None:
        width = math.ceil(width * WIDENING)
    return _lay_out(examples, indices, lengths, places)


def _first_fit(lengths: np.ndarray, rows: int, width: int) -> np.ndarray | None:
    """Longest first, each in the first row with room: a row and a column for each, or None if one does not fit."""
    filled, places = np.zeros(rows, int), np.empty((len(lengths), 2), int)
    for owner in np.argsort(-lengths, kind="stable"):
        roomy = np.flatnonzero(filled + lengths[owner] <= width)
        if not len(roomy):
            return None
        places[owner] = roomy[0], filled[roomy[0]]
        filled[roomy[0]] += lengths[owner]
    return places


def _lay_out(examples: Examples, indices: np.ndarray, lengths: np.ndarray, places: np.ndarray) -> Packed:
    """Put the first `lengths` tokens of each example at its place: a row, and a column to start in."""
    owners = np.repeat(np.arange(len(indices)), lengths)
    positions = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    rows, columns = places[owners, 0], places[owners, 1] + positions

    def grid(values: np.ndarray, padding: int) -> Tensor:
        cells = np.full((rows.max() + 1, columns.max() + 1), padding, np.int64)
        cells[rows, columns] = values
        return torch.from_numpy(cells)

    chosen = indices[owners]
    sources = examples.starts[chosen] + positions
    next_is_code = positions + 1 >= examples.context_lengths[chosen]
    return Packed(
        tokens=grid(examples.tokens[sources], 0),
        positions=grid(positions, 0),
        owners=grid(owners, PADDING),
        in_prompt=grid(positions < examples.prompt_lengths[chosen], 0).bool(),
        sources=grid(sources, 0),
        targets=grid(np.where(next_is_code, examples.tokens[sources + 1].astype(np.int64), PADDING), PADDING),
    )
