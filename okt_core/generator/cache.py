"""A key-value cache that is written in place, where transformers' own copies itself for every token."""

from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicLayer

from okt_core.generator.packing import PADDING, Packed


class PreallocatedLayer(DynamicLayer):
    """One layer's keys and values, (rows, heads, tokens, size), as views of buffers with room to grow."""

    columns: Tensor  # (rows, tokens): where the next pass writes
    length: int  # of the longest row, after that pass

    def __init__(self, prefilled: Any, contexts: Packed, copies: int, room: int) -> None:
        super().__init__()
        self.is_initialized = True
        real = contexts.owners != PADDING
        owners, positions = contexts.owners[real], contexts.positions[real]
        rows, heads, length = int(owners.max()) + 1, prefilled.keys.shape[1], int(positions.max()) + 1
        # In the type that attention runs in, or autocast would convert the whole cache at every step.
        device = prefilled.keys.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else prefilled.keys.dtype
        self.buffers = []
        for known in prefilled.keys, prefilled.values:
            buffer = known.new_empty(rows, copies, heads, length + room, known.shape[-1], dtype=dtype)
            buffer[:, :, :, :length] = 0
            buffer[owners, :, :, positions] = known.transpose(1, 2)[real][:, None].to(dtype)
            self.buffers.append(buffer.flatten(0, 1))
        self.keys, self.values = (buffer[:, :, :length] for buffer in self.buffers)
        self.used = length

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        rows = torch.arange(len(self.columns), device=self.columns.device)[:, None]
        for buffer, new in zip(self.buffers, (key_states, value_states), strict=True):
            buffer[: len(rows), :, self.used : self.length] = 0  # no mask hides a NaN in memory never written
            buffer[rows, :, self.columns] = new.transpose(1, 2).to(buffer.dtype)
        self.used = max(self.used, self.length)
        self.keys, self.values = (buffer[: len(rows), :, : self.length] for buffer in self.buffers)
        return self.keys, self.values


class PreallocatedCache(Cache):
    def __init__(self, prefilled: Cache, contexts: Packed, copies: int, room: int) -> None:
        """Give each of the packed contexts that filled a cache `copies` rows, with room for `room` more tokens."""
        self._preallocated = [PreallocatedLayer(layer, contexts, copies, room) for layer in prefilled.layers]
        super().__init__(layers=[*self._preallocated])

    def write_at(self, columns: Tensor) -> int:
        """Rows advance at their own pace, so each pass says where its tokens go. Returns the longest row's length."""
        length = int(columns.max()) + 1
        for layer in self._preallocated:
            layer.columns, layer.length = columns, length
        return length

    def keep(self, alive: Tensor) -> Tensor:
        """Drop the other rows by moving the last rows into their places, and return the new order of the old rows."""
        order = alive.nonzero()[:, 0]
        rows = len(order)
        holes, movers = (~alive[:rows]).nonzero()[:, 0], order[order >= rows]
        for layer in self._preallocated:
            for buffer in layer.buffers:
                buffer[holes, :, : layer.used] = buffer[movers, :, : layer.used]
        return torch.arange(rows, device=alive.device).index_put((holes,), movers)
