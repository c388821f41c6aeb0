"""An LSTM over attempts, with a softmax on its state at the end of each trajectory."""

from typing import NamedTuple

import torch
from torch import nn

from okt_core.trajectories.settings import LstmSettings


class Batch(NamedTuple):
    """Sequences of attempts, each holding one trajectory or several. Padding comes last, so no read state sees it."""

    vectors: torch.Tensor  # (sequences, attempts, vector size)
    facts: torch.Tensor  # (sequences, attempts, facts); there may be no facts
    sequences: torch.Tensor  # (trajectories,) which sequence holds each
    ends: torch.Tensor  # (trajectories,) where in that sequence its last attempt is
    next_problems: torch.Tensor  # (trajectories,)
    outcomes: torch.Tensor  # (trajectories, 2) how many students with it went on to fail, and to succeed


class TrajectoryLstm(nn.Module):
    def __init__(self, input_size: int, priors: torch.Tensor, settings: LstmSettings) -> None:
        """`priors` is (next problems, 2) logits. They are all that the model says until it is trained."""
        super().__init__()
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = nn.LSTM(input_size, settings.hidden_size, batch_first=True)
        self.head = nn.Linear(settings.hidden_size, 2, bias=False)
        self.priors = nn.Parameter(priors)
        nn.init.zeros_(self.head.weight)

    def logits(self, batch: Batch) -> torch.Tensor:
        states, _ = self.lstm(torch.cat([self.dropout(batch.vectors), batch.facts], dim=-1))
        return self.head(self.dropout(states[batch.sequences, batch.ends])) + self.priors[batch.next_problems]

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        return -(batch.outcomes * self.logits(batch).log_softmax(-1)).sum(), batch.outcomes.sum()
