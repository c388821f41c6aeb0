"""Writing many programs at once.

A pass over few tokens costs nearly as much as one over many. So where few programs are being written, each pass also
checks the tokens that the earlier program has next, and keeps those that would have been chosen anyway.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from okt_core.generator.cache import PreallocatedCache
from okt_core.generator.drafts import Drafts, Follower
from okt_core.generator.examples import Examples
from okt_core.generator.model import Generator
from okt_core.generator.packing import PADDING, pack
from okt_core.training.device import move
from okt_core.training.progress import progress_bar

TEMPERATURE = 0.5  # at 1, few of a small generator's samples parse
# Added to a draft's logit when an editor revises an attempt. Left to itself, five in six of its changes are wrong.
INERTIA = 4.0
MOST_ROWS = 512
TOKENS_A_PASS = {"cpu": 16}  # that drafts may fill it up to. On a CPU, more cost as much as they save.
MOST_DRAFTS = 7
CPU_CACHE_BYTES = 3 << 30  # were every program to reach the limit; a CUDA device gives a quarter of its memory

# Given rows of logits, and each one's program in the batch and place in that program: the tokens to put there.
Choose = Callable[[Tensor, Tensor, Tensor], Tensor]


def write_greedy(generator: Generator, examples: Examples, states: Tensor | None) -> list[list[str]]:
    return write(generator, examples, states, 1, lambda _: likeliest)


def write_samples(
    generator: Generator, examples: Examples, states: Tensor | None, samples: int, seeds: Sequence[Sequence[int]]
) -> list[list[str]]:
    """An example's random numbers come from its own seed, so its batch does not matter."""

    def chooser(indices: np.ndarray) -> Choose:
        shape = samples, generator.limits.code
        draws = np.concatenate([np.random.default_rng(seeds[index]).random(shape, np.float32) for index in indices])
        return partial(drawn, torch.from_numpy(draws).to(generator.device))

    return write(generator, examples, states, samples, chooser)


def likeliest(logits: Tensor, programs: Tensor, steps: Tensor) -> Tensor:
    return logits.argmax(dim=-1)


def drawn(draws: Tensor, logits: Tensor, programs: Tensor, steps: Tensor) -> Tensor:
    cumulative = (logits / TEMPERATURE).softmax(dim=-1).cumsum(dim=-1)
    return torch.searchsorted(cumulative, draws[programs, steps, None] * cumulative[:, -1:])[:, 0]


@torch.no_grad()
def write(
    generator: Generator,
    examples: Examples,
    states: Tensor | None,
    copies: int,
    chooser: Callable[[np.ndarray], Choose],
) -> list[list[str]]:
    """`copies` programs for each example's context. `chooser` is told which examples a batch holds."""
    generator.eval()
    programs: list[list[str]] = [[] for _ in range(len(examples))]
    longest_first = np.argsort(-examples.context_lengths, kind="stable")
    with progress_bar("writing", len(examples), unit="submission") as progress, generator.autocast():
        while len(longest_first):
            size = _rows_that_fit(generator, int(examples.context_lengths[longest_first[0]])) // copies
            indices, longest_first = np.split(longest_first, [max(size, 1)])
            own_states = None if states is None else states[indices].to(generator.device)
            tokens = _decode(generator, examples, indices, own_states, copies, chooser(indices))
            for number, text in enumerate(generator.vocabulary.decode(tokens)):
                programs[indices[number // copies]].append(text)
            progress.update(len(indices))
    return programs


def _rows_that_fit(generator: Generator, context: int) -> int:
    config, device = generator.backbone.config, generator.device
    budget = torch.cuda.get_device_properties(device).total_memory // 4 if device.type == "cuda" else CPU_CACHE_BYTES
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    token_bytes = 2 * 4 * config.num_hidden_layers * heads * head_size  # a key and a value, in float32
    return min(MOST_ROWS, budget // (token_bytes * (context + generator.limits.code)))


def _decode(
    generator: Generator, examples: Examples, indices: np.ndarray, states: Tensor | None, copies: int, choose: Choose
) -> list[list[int]]:
    end, limit, device = generator.vocabulary.end, generator.limits.code, generator.device
    contexts = move(pack(examples, indices, contexts_only=True), device)
    lengths = torch.tensor(examples.context_lengths[indices], dtype=torch.int64, device=device)
    is_last = (contexts.positions == lengths[contexts.owners] - 1) & (contexts.owners != PADDING)

    # Each context is read once, however many programs follow it.
    prefilled = DynamicCache()
    follower = Follower([examples.earlier(index) for index in indices], device)
    last_only = Drafts(*(each[contexts.owners] * is_last for each in follower.drafts()))
    sources = torch.arange(len(indices), device=device).repeat_interleave(copies)  # each program's context
    hidden = generator.read(contexts, states, last_only, prefilled)[is_last]
    hidden, lengths = hidden[contexts.owners[is_last].argsort()][sources, None], lengths[sources]
    follower.keep(sources)
    cache = PreallocatedCache(prefilled, contexts, copies, limit + MOST_DRAFTS)
    inertia = INERTIA * torch.from_numpy(examples.revises[indices]).to(device)[sources]

    written = lengths.new_full((len(lengths), limit + MOST_DRAFTS), end)
    programs = torch.arange(len(lengths), device=device)  # those still being written, in the cache's order
    steps, drafts = torch.zeros_like(programs)[:, None], follower.look_ahead(0)  # (programs, 1 + drafts checked)
    while True:
        logits = generator.logits(hidden.flatten(0, 1), Drafts(*(each.flatten() for each in drafts)))
        owners = programs[:, None].expand_as(steps)
        logits.scatter_add_(1, drafts.tokens.view(-1, 1), inertia[owners].view(-1, 1))
        chosen = choose(logits, owners.flatten(), steps.flatten().clamp(max=limit - 1)).view_as(steps)
        agreed = ((chosen == drafts.tokens) & (chosen != end))[:, :-1].cumprod(dim=1).sum(dim=1, keepdim=True)
        tokens, last = chosen.gather(1, agreed)[:, 0], steps.gather(1, agreed)
        written[owners, steps] = chosen.masked_fill(steps > last, end)
        follower.settle(agreed[:, 0], tokens)

        alive = (tokens != end) & (last[:, 0] + 1 < limit)
        if not alive.any():
            return [row[row != end].tolist() for row in written[:, :limit].cpu().numpy()]
        if not alive.all():
            order = cache.keep(alive)
            programs, tokens, last = programs[order], tokens[order], last[order]
            follower.keep(order)

        ahead = int(np.clip(TOKENS_A_PASS.get(device.type, np.inf) / len(programs) - 1, 0, MOST_DRAFTS))
        drafts, steps = follower.look_ahead(ahead), last + 1 + torch.arange(ahead + 1, device=device)
        columns = lengths[programs, None] - 1 + steps
        visible = torch.arange(cache.write_at(columns), device=device) <= columns[..., None]
        positions = columns - (steps - limit).clamp(min=0)  # a draft may reach past the backbone's last position
        hidden = generator.step(torch.column_stack([tokens, drafts.tokens[:, :-1]]), drafts, positions, visible, cache)
