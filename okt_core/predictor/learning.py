"""Training for the scorers that have hidden layers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from okt_core.predictor.scorers import Scorer, scaled_to
from okt_core.training.batches import Batches, chunks
from okt_core.training.loop import train
from okt_core.training.settings import TrainingSettings

TRAINING = TrainingSettings(epochs=3, learning_rate=0.003, batch_size=1024)
MIN_STEPS = 1200  # a small course gets more epochs
MOST_EPOCHS = 16


class Choices(NamedTuple):
    """Submissions to one problem, each with features of every answer in its pool."""

    values: np.ndarray  # (submissions, answers, inputs)
    allowed: np.ndarray  # (submissions, answers)
    similarity: np.ndarray  # (submissions, answers), to what was really submitted
    kernel: np.ndarray  # (answers, answers)


class Network(nn.Module):
    """A `Scorer` in training. A batch is standardised values, then whatever else `loss` takes."""

    def __init__(self, inputs: int, hidden: int, loss: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.linear, self.bias, self.loss = nn.Parameter(torch.zeros(inputs)), nn.Parameter(torch.zeros(1)), loss
        self.layer = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise([inputs, hidden, hidden, 1]))

    def forward(self, batch: Sequence[torch.Tensor]) -> tuple[torch.Tensor, int]:
        first, second, last = self.layer
        scores = batch[0] @ self.linear + self.bias + last(second(first(batch[0]).relu()).relu())[..., 0]
        return self.loss(scores.float(), *batch[1:]).sum(), len(scores)


def kernel_score(scores: torch.Tensor, allowed: torch.Tensor, real: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    """The loss of spreading probability over a pool. It is least for the true distribution."""
    weights = scores.masked_fill(~allowed, -torch.inf).softmax(dim=1)
    return 1 + (weights * (weights @ kernel - 2 * real)).sum(dim=1)


def fit_weigher(inputs: list[str], choices: list[Choices], seed: int, name: str) -> Scorer:
    scorer = scaled_to(inputs, np.concatenate([each.values[each.allowed][::7] for each in choices]))
    for each in choices:
        each.values[:] = scorer.standardise(each.values)

    def batches(rng: np.random.Generator) -> Batches:
        return Batches(list(rng.permutation(len(choices))), lambda at: [*map(torch.from_numpy, choices[at])])

    return _fit(scorer, 24, kernel_score, batches, seed, name)


def fit_classifier(inputs: list[str], values: np.ndarray, labels: np.ndarray, seed: int, name: str) -> Scorer:
    scorer = scaled_to(inputs, values[:: len(values) // 50_000 + 1])
    tensors = torch.from_numpy(scorer.standardise(values)), torch.from_numpy(labels).float()

    def batches(rng: np.random.Generator) -> Batches:
        return Batches(chunks(rng.permutation(len(labels)), TRAINING.batch_size), lambda at: [x[at] for x in tensors])

    return _fit(scorer, 32, nn.BCEWithLogitsLoss(reduction="sum"), batches, seed, name)


def _fit(scorer: Scorer, hidden: int, loss: Callable, batches: Callable, seed: int, name: str) -> Scorer:
    torch.manual_seed(seed)
    network, steps = Network(len(scorer.inputs), hidden, loss), len(batches(np.random.default_rng(seed)))
    epochs = min(max(TRAINING.epochs, MIN_STEPS // steps), MOST_EPOCHS)
    train(network, batches, [], replace(TRAINING, epochs=epochs), seed=seed, name=name)
    return Scorer(scorer.inputs, scorer.weights | {key: x.cpu().numpy() for key, x in network.state_dict().items()})
