"""Context-aware attentive knowledge tracing (Ghosh et al., 2020): two encoders and a retriever."""

import torch
from torch import nn

from okt_core.errors import OktError
from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import Tracer


class AKT(Tracer):
    def __init__(self, prompt_size: int, response_size: int, settings: TracerSettings) -> None:
        super().__init__(prompt_size, response_size, settings)
        if settings.size % settings.heads:
            raise OktError(f"tracer.size ({settings.size}) must be a multiple of tracer.heads ({settings.heads}).")
        self.question = nn.Linear(prompt_size, settings.size)
        self.interaction = nn.Linear(prompt_size + response_size, settings.size)
        self.question_encoder = Block(settings, sees_own_step=True)
        self.knowledge_encoder = Block(settings, sees_own_step=True)
        self.retriever = Block(settings, sees_own_step=False)

    def forward(self, prompts: torch.Tensor, responses: torch.Tensor) -> torch.Tensor:
        questions = self.question(prompts)
        knowledge = self.interaction(torch.cat([prompts, responses], dim=-1))
        questions = self.question_encoder(questions, questions)
        knowledge = self.knowledge_encoder(knowledge, knowledge)
        return self.retriever(questions, knowledge)


class Block(nn.Module):
    """Monotonic attention, then a feed-forward layer. The residual path carries the queries, never the values."""

    def __init__(self, settings: TracerSettings, sees_own_step: bool) -> None:
        super().__init__()
        size = settings.size
        self.sees_own_step = sees_own_step
        self.key = nn.Linear(size, size)  # also makes the queries, as in the paper
        self.value = nn.Linear(size, size)
        self.decay = nn.Parameter(torch.linspace(-3, 0, settings.heads))  # heads start with different time scales
        self.output = nn.Linear(size, size)
        self.feed_forward = nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))
        self.attention_norm = nn.LayerNorm(size)
        self.feed_forward_norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, queries: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        keys = self.split_heads(self.key(queries))
        scores = keys @ keys.transpose(-1, -2) / keys.shape[-1] ** 0.5
        weights = monotonic_attention(scores, nn.functional.softplus(self.decay), self.sees_own_step)
        attended = (weights @ self.split_heads(self.value(values))).transpose(1, 2).flatten(2)
        hidden = self.attention_norm(queries + self.dropout(self.output(attended)))
        return self.feed_forward_norm(hidden + self.dropout(self.feed_forward(hidden)))

    def split_heads(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors.unflatten(-1, (len(self.decay), -1)).transpose(1, 2)  # (students, heads, steps, size)


def monotonic_attention(scores: torch.Tensor, decay: torch.Tensor, sees_own_step: bool) -> torch.Tensor:
    """Weights over earlier steps, from scores (students, heads, steps, steps) that shrink with distance.

    The distance back to a step is the number of steps, times the share of plain attention that falls after it.
    """
    steps = torch.arange(scores.shape[-1], device=scores.device)
    gaps = steps[:, None] - steps
    visible = gaps >= 0 if sees_own_step else gaps > 0
    mask = torch.where(visible, 0.0, -1e30)
    with torch.no_grad():
        attention_after = 1 - (scores + mask).softmax(dim=-1).cumsum(dim=-1)
        distances = gaps.abs() * attention_after.clamp(min=0)
    # The floor keeps clear of subnormal numbers, on which a CPU is many times slower.
    shrink = (-decay[:, None, None] * distances).clamp(min=-20).exp()
    # A step that sees nothing would otherwise attend evenly to all steps, the future among them.
    return (scores * shrink + mask).softmax(dim=-1) * visible
