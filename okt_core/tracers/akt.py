"""Context-aware attentive knowledge tracing (Ghosh et al., 2020): two encoders and a retriever."""

import torch
from torch import nn

from okt_core.errors import OktError
from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import Tracer

STRIP = 64  # steps that attend at once: strips skip most of the masked half, and keep the memory in use small


class AKT(Tracer):
    def __init__(self, prompt_size: int, response_size: int, settings: TracerSettings) -> None:
        super().__init__(prompt_size, response_size, settings)
        if settings.size % settings.heads:
            raise OktError(f"tracer.size ({settings.size}) must be a multiple of tracer.heads ({settings.heads}).")
        self.question = nn.Linear(prompt_size, settings.size)
        self.interaction = nn.Linear(prompt_size + response_size, settings.size)
        self.question_encoder = Block(settings, lag=0)
        self.knowledge_encoder = Block(settings, lag=0)
        self.retriever = Block(settings, lag=1)  # must not see the response that it is to predict

    def forward(self, prompts: torch.Tensor, responses: torch.Tensor) -> torch.Tensor:
        questions = self.question(prompts)
        knowledge = self.interaction(torch.cat([prompts, responses], dim=-1))
        questions = self.question_encoder(questions, questions)
        knowledge = self.knowledge_encoder(knowledge, knowledge)
        return self.retriever(questions, knowledge)


class Block(nn.Module):
    """Monotonic attention, then a feed-forward layer. The residual path carries the queries, never the values."""

    def __init__(self, settings: TracerSettings, lag: int) -> None:
        super().__init__()
        size = settings.size
        self.lag = lag
        self.key = nn.Linear(size, size)  # also makes the queries, as in the paper
        self.value = nn.Linear(size, size)
        self.decay = nn.Parameter(torch.linspace(-3, 0, settings.heads))  # heads start with different time scales
        self.output = nn.Linear(size, size)
        self.feed_forward = nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))
        self.attention_norm = nn.LayerNorm(size)
        self.feed_forward_norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, queries: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        keys, values = self.split_heads(self.key(queries)), self.split_heads(self.value(values))
        attended = monotonic_attention(keys, values, nn.functional.softplus(self.decay), self.lag)
        hidden = self.attention_norm(queries + self.dropout(self.output(attended.transpose(1, 2).flatten(2))))
        return self.feed_forward_norm(hidden + self.dropout(self.feed_forward(hidden)))

    def split_heads(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors.unflatten(-1, (len(self.decay), -1)).transpose(1, 2)  # (students, heads, steps, size)


def monotonic_attention(keys: torch.Tensor, values: torch.Tensor, decay: torch.Tensor, lag: int) -> torch.Tensor:
    """Each step attends to those at least `lag` before it. All is (students, heads, steps, size) but `decay`."""
    steps = torch.arange(keys.shape[2], device=keys.device)
    queries = keys / keys.shape[-1] ** 0.5
    strips = [torch.zeros_like(values[:, :, :lag])]  # a step with nothing to attend to
    for start in range(lag, len(steps), STRIP):
        asking, seen = slice(start, start + STRIP), slice(start + STRIP - lag)
        scores = queries[:, :, asking] @ keys[:, :, seen].mT
        gaps = steps[asking, None] - steps[seen]
        strips.append(decayed_softmax(scores, gaps, gaps >= lag, decay[:, None, None]) @ values[:, :, seen])
    return torch.cat(strips, dim=2)


def decayed_softmax(
    scores: torch.Tensor, gaps: torch.Tensor, visible: torch.Tensor, decay: torch.Tensor
) -> torch.Tensor:
    """Scores shrink with distance: the gap in steps, times the share of plain attention that falls inside the gap."""
    mask = torch.where(visible, 0.0, -torch.inf)
    with torch.no_grad():
        attention_after = 1 - (scores + mask).softmax(dim=-1).cumsum_(dim=-1)
        # The cap keeps clear of subnormal numbers, on which a CPU is many times slower.
        distances = attention_after.mul_(gaps.abs().float()).clamp_(min=0).clamp_(max=20 / decay)
    return torch.addcmul(mask, scores, (-decay * distances).exp()).softmax(dim=-1)
