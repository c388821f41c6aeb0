"""Deep knowledge tracing (Piech et al., 2015): an LSTM over earlier prompts and responses."""

import torch
from torch import nn

from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import Tracer, one_step_later


class DKT(Tracer):
    def __init__(self, prompt_size: int, response_size: int, settings: TracerSettings) -> None:
        super().__init__(prompt_size, response_size, settings)
        self.lstm = nn.LSTM(prompt_size + response_size, settings.size, batch_first=True)

    def forward(self, prompts: torch.Tensor, responses: torch.Tensor) -> torch.Tensor:
        after, _ = self.lstm(torch.cat([prompts, responses], dim=-1))
        return one_step_later(after)
