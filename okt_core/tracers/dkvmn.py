"""Dynamic key-value memory networks (Zhang et al., 2017): fixed keys for concepts, and a mastery value for each."""

import torch
from torch import nn

from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import Tracer


class DKVMN(Tracer):
    def __init__(self, prompt_size: int, response_size: int, settings: TracerSettings) -> None:
        super().__init__(prompt_size, response_size, settings)
        size = settings.size
        self.question = nn.Linear(prompt_size, size)
        self.interaction = nn.Linear(prompt_size + response_size, size)
        self.keys = nn.Linear(size, settings.slots, bias=False)
        self.first_values = nn.Parameter(torch.randn(settings.slots, size) / size**0.5)
        self.erase = nn.Linear(size, size)
        self.add = nn.Linear(size, size)
        self.summary = nn.Linear(2 * size, size)

    def forward(self, prompts: torch.Tensor, responses: torch.Tensor) -> torch.Tensor:
        questions = self.question(prompts)
        growth = self.interaction(torch.cat([prompts, responses], dim=-1))
        weights = self.keys(questions).softmax(dim=-1).unsqueeze(-1)  # (students, steps, slots, 1)
        kept = 1 - weights * self.erase(growth).sigmoid().unsqueeze(2)  # (students, steps, slots, size)
        added = weights * self.add(growth).tanh().unsqueeze(2)

        # All else is computed for every step at once, which leaves one multiply-add a step.
        values = [self.first_values.expand(len(prompts), -1, -1)]
        for keep, add in zip(kept.unbind(1)[:-1], added.unbind(1)[:-1], strict=True):
            values.append(torch.addcmul(add, keep, values[-1]))

        read = (weights * torch.stack(values, dim=1)).sum(dim=2)
        return self.summary(torch.cat([read, questions], dim=-1)).tanh()
