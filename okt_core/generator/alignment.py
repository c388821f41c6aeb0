"""The paper's four ways to put a knowledge state into the prompt's token embeddings."""

import torch
from torch import Tensor, nn

from okt_core.errors import OktError
from okt_core.generator.settings import AlignmentName


class Alignment(nn.Module):
    """Each of them is `kept * embedding + shift(state)`."""

    def __init__(self, name: AlignmentName, state_size: int, width: int) -> None:
        super().__init__()
        if name != "linear" and state_size != width:
            raise OktError(
                f"joint.alignment: {name} needs a knowledge state as wide as the generator ({width}), but the "
                f"tracer's has {state_size} numbers. Change the tracer's size, or use the linear alignment."
            )
        self.name, self.state_size = name, state_size
        self.kept = 0.5 if name == "average" else 1.0
        self.weight = nn.Parameter(torch.ones(())) if name == "weighted" else self.kept
        self.projection = nn.Linear(state_size, width) if name == "linear" else nn.Identity()
        for parameter in self.projection.parameters():
            nn.init.zeros_(parameter)  # so that joint training starts from what pre-training reached

    def forward(self, embeddings: Tensor, states: Tensor, owners: Tensor) -> Tensor:
        """embeddings: (tokens, width); states: (examples, state size); owners: each token's example."""
        shifts = self.weight * self.projection(states)
        return self.kept * embeddings + shifts.index_select(0, owners)
