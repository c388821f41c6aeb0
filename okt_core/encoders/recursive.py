"""The recursive encoder (Wang et al., 2017): learned leaves, each node from its children, the root as the vector."""

import torch
from torch import nn

from okt_core.encoders.forest import Levels, upward
from okt_core.encoders.settings import CodeEncoderSettings

PLACES = 16  # siblings this far apart share their gains


class RecursiveEncoder(nn.Module):
    cuts_statements = False

    def __init__(self, labels: int, settings: CodeEncoderSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(labels, settings.node_size)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.norm = nn.LayerNorm(settings.node_size)
        self.child = nn.Linear(settings.node_size, settings.node_size)
        self.gains = nn.Embedding(PLACES, settings.node_size)
        self.root = nn.Sequential(nn.LayerNorm(settings.node_size), nn.Linear(settings.node_size, settings.size))

    def forward(self, batch: Levels) -> torch.Tensor:
        return self.root(upward(self.embedding(batch.labels), batch, self.message)[-1]).tanh()

    def message(self, children: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        """The first term carries a deep leaf to the root undimmed. The second depends on the children's order."""
        return children + self.child(self.norm(children)).tanh() * self.gains(places % PLACES)
