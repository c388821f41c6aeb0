"""ASTNN (Zhang et al., 2019): encode each statement's tree, read the statements with a BiGRU, and pool."""

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from okt_core.encoders.forest import Levels, upward
from okt_core.encoders.settings import CodeEncoderSettings


class ASTNN(nn.Module):
    cuts_statements = True

    def __init__(self, labels: int, settings: CodeEncoderSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(labels, settings.node_size)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.node = nn.Linear(settings.node_size, settings.node_size)
        self.gru = nn.GRU(settings.node_size, settings.size // 2, batch_first=True, bidirectional=True)

    def forward(self, batch: Levels) -> torch.Tensor:
        own = self.node(self.embedding(batch.labels))
        nodes = torch.cat(upward(own, batch, lambda children, _: children))  # (nodes, node_size)
        statements = nodes.new_zeros(batch.sizes[-1], nodes.shape[1]).scatter_reduce(
            0, batch.trees[:, None].expand_as(nodes), nodes, "amax", include_self=False
        )

        lengths = torch.tensor(batch.trees_per_program)
        present = (torch.arange(max(batch.trees_per_program)) < lengths[:, None]).to(nodes.device)
        padded = nodes.new_zeros(*present.shape, nodes.shape[1]).index_put((present,), statements)
        read, _ = self.gru(pack_padded_sequence(padded, lengths, batch_first=True, enforce_sorted=False))
        return pad_packed_sequence(read, batch_first=True, padding_value=-1.0)[0].amax(dim=1)  # a GRU stays above -1
