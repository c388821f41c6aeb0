"""The one training loop.

with resumable("my_stage", layout.SEQUENCES, settings, seed) as checkpoints:
    torch.manual_seed(seed)
    model = MyModel(...)  # model(batch) gives (summed loss, number of items)
    history = train(
        model,
        lambda rng: Batches(by_length(lengths, settings.training.batch_size, rng), build),
        validation_batches,
        settings.training,
        seed=seed,
        checkpoints=checkpoints,
    )
    if is_main():
        with atomic_write(target) as draft:
            model.save(draft)
            history.save(draft)
"""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from okt_core.errors import OktError
from okt_core.training import processes
from okt_core.training.checkpoints import Tensors, digest, load_checkpoint, on_cpu, save_checkpoint, sources
from okt_core.training.device import describe, device_of, move, place, seed_draws
from okt_core.training.history import History
from okt_core.training.optimizer import Optimizer
from okt_core.training.progress import progress_bar
from okt_core.training.settings import TrainingSettings

CHECKPOINT_SECONDS = 10.0
CHECKPOINT_COST = 0.02  # a large model is saved less often, so that saving takes at most this share of the time

logger = logging.getLogger(__name__)


def train(
    model: nn.Module,
    batches: Callable[[np.random.Generator], Sequence[Any]],
    validation: Sequence[Any],
    settings: TrainingSettings,
    *,
    seed: int = 0,
    name: str = "training",
    rates: Mapping[nn.Module, float] | None = None,
    by_muon: Sequence[nn.Parameter] = (),
    checkpoints: Path | None = None,
) -> History:
    """Train `model` in place, and leave it on its device, in eval mode, with its best-validation weights.

    `model(batch)` gives the summed loss and the number of items in that sum. `batches(rng)` gives one epoch's
    batches, and must depend on nothing but `rng`. `validation` may be empty; then the last weights are kept.
    `rates` gives submodules learning rates of their own. The matrices `by_muon` take Muon in place of AdamW.
    `checkpoints` comes from `resumable`; calls that share it need different names.
    """
    place(model)
    logger.info("%s: training on %s", name, describe(device_of(model)))
    run = Run(model, settings, seed, name, rates or {}, by_muon, checkpoints)
    while not run.finished():
        run.train_epoch(batches(np.random.default_rng([seed, len(run.history.train)])))
        run.end_epoch(mean_loss(model, validation))
    run.finish()
    model.eval()
    return run.history


@torch.no_grad()
def mean_loss(model: nn.Module, batches: Sequence[Any]) -> float | None:
    """The mean over all items of all batches, or None if there are none."""
    model.eval()
    sums = torch.zeros(2, device=device_of(model))
    for index in range(processes.rank(), len(batches), processes.count()):
        add_loss(model, batches[index], sums)
    loss, items = processes.total(sums).tolist()
    return loss / items if items else None


def add_loss(model: nn.Module, batch: Any, sums: torch.Tensor) -> torch.Tensor:
    loss, items = model(move(batch, sums.device))
    sums[0] += loss.detach()
    sums[1] += items
    return loss


@dataclass
class Position:
    steps: int = 0
    items: float = 0
    epoch_steps: int = 0
    epoch_items: float = 0
    epoch_loss: float = 0


@dataclass
class Run:
    """One call of `train`. Random draws are seeded by position, so a checkpoint needs no generator's state."""

    model: nn.Module
    settings: TrainingSettings
    seed: int
    name: str
    rates: Mapping[nn.Module, float]
    by_muon: Sequence[nn.Parameter]
    checkpoints: Path | None
    at: Position = field(default_factory=Position)
    history: History = field(default_factory=History)
    best: Tensors = field(default_factory=dict)

    def __post_init__(self) -> None:
        frozen = {name for name, each in self.model.named_parameters(remove_duplicate=False) if not each.requires_grad}
        kept = self.model.state_dict().keys() - frozen
        tensors = (*self.model.named_parameters(), *self.model.named_buffers())
        self.weights = {name: tensor for name, tensor in tensors if name in kept}
        self.optimizer = Optimizer(self.model, self.settings, self.rates, self.by_muon)
        self.width = max(self.settings.batches_per_step, processes.count())
        self.save_at = time.monotonic() + CHECKPOINT_SECONDS
        self.path = None
        if self.checkpoints:
            key = [self.name, self.settings, self.seed, self.width, *self.rates.values(), *sources(self.model)]
            self.path = self.checkpoints / f"{digest(key)}.safetensors"
            if self.path.exists():
                self.resume(self.path)
        processes.join(device_of(self.model), list(self.weights.values()))

    def finished(self) -> bool:
        return self.at.epoch_steps == 0 and (
            len(self.history.train) >= self.settings.epochs
            or self.at.steps == self.settings.max_steps
            or self.history.epochs_since_best >= self.settings.patience
        )

    def train_epoch(self, batches: Sequence[Any]) -> None:
        self.model.train()
        at, epoch, epochs = self.at, len(self.history.train), self.settings.epochs
        steps = math.ceil(len(batches) / self.width)
        planned = at.steps - at.epoch_steps + steps * (epochs - epoch)
        planned = min(planned, self.settings.max_steps or planned)
        with progress_bar(f"{self.name}, epoch {epoch + 1}/{epochs}", planned, at.steps) as bar:
            while at.epoch_steps < steps and at.steps < planned:
                self.step(batches, done=(at.steps + 1) / planned)
                bar.set_postfix(loss=at.epoch_loss / max(at.epoch_items, 1), refresh=False)
                bar.update()
                if time.monotonic() >= self.save_at:
                    self.save({"weights": self.weights, "best": self.best, "optimizer": self.optimizer.state()})

    def step(self, batches: Sequence[Any], done: float) -> None:
        at = self.at
        sums = torch.zeros(2, device=device_of(self.model))
        shared = range(len(batches))[at.epoch_steps * self.width :][: self.width]
        for index in shared[processes.rank() :: processes.count()]:
            seed_draws(sums.device, int(np.random.SeedSequence([self.seed, at.steps, index]).generate_state(1)[0]))
            add_loss(self.model, batches[index], sums).backward()
        loss, items = processes.total(sums).tolist()
        at.steps += 1
        at.items += items
        at.epoch_steps += 1
        at.epoch_items += items
        at.epoch_loss += loss
        # Dividing by the average step's items, not this one's, weighs an item the same in a large batch and a small.
        norm = self.optimizer.step(max(at.items, 1) / at.steps, done)
        self.require_finite(loss + norm, "loss or its gradient")

    def end_epoch(self, validation_loss: float | None) -> None:
        if not self.at.epoch_items:
            raise OktError(f"{self.name}: there is nothing to train on. Check that the training split is not empty.")
        self.history.train.append(self.at.epoch_loss / self.at.epoch_items)
        self.at = Position(self.at.steps, self.at.items)
        line = f"{self.name}, epoch {len(self.history.train)}: training loss {self.history.train[-1]:.4f}"
        if validation_loss is not None:
            self.require_finite(validation_loss, "validation loss")
            self.history.validation.append(validation_loss)
            line += f", validation loss {validation_loss:.4f}"
            if self.history.epochs_since_best == 0:
                self.best = on_cpu(self.weights)
        if processes.is_main():
            logger.info(line)

    def finish(self) -> None:
        self.set_weights(self.best)
        self.save({"weights": self.weights})
        processes.wait()

    def require_finite(self, value: float, what: str) -> None:
        if not math.isfinite(value):
            raise OktError(f"{self.name}: the {what} is not finite at step {self.at.steps}. Try a lower learning_rate.")

    def save(self, groups: dict[str, Tensors]) -> None:
        started = time.monotonic()
        if self.path and processes.is_main():
            save_checkpoint(self.path, groups, {"at": asdict(self.at), "history": asdict(self.history)})
        self.save_at = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - started) / CHECKPOINT_COST)

    def resume(self, path: Path) -> None:
        groups, progress = load_checkpoint(path)
        self.set_weights(groups["weights"])
        self.optimizer.restore(groups.get("optimizer", {}))
        self.best = groups.get("best", {})
        self.at, self.history = Position(**progress["at"]), History(**progress["history"])
        logger.warning("%s: resuming from step %d", self.name, self.at.steps)

    def set_weights(self, weights: Tensors) -> None:
        for name, tensor in weights.items():
            self.weights[name].detach().copy_(tensor)
