"""A stage in miniature, for the tests that need real processes: toy_run.py OUT [KILL ...].

Each KILL is a run that dies by SIGKILL, at its nth batch (`batch:n`) or halfway through writing its nth
checkpoint (`save:n`). A last run then finishes, and writes how many batches it trained on.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from okt_core.training import checkpoints, loop
from okt_core.training.batches import Batches, by_length
from okt_core.training.processes import is_main, rank
from okt_core.training.settings import TrainingSettings
from okt_core.training.weights import save_model

SETTINGS = TrainingSettings(epochs=4, batch_size=6, batches_per_step=2, learning_rate=0.05, patience=9)


class Toy(nn.Module):
    def __init__(self, on_batch):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.3), nn.Tanh(), nn.Linear(8, 1))
        self.unused = nn.Linear(2, 2)
        self.on_batch = on_batch

    def forward(self, batch):
        if self.training:
            self.on_batch()
        return (self.layers(batch[:, :3])[:, 0] - batch[:, 3]).square().sum(), len(batch)


def run(out, kill="never:0"):
    where, _, nth = kill.partition(":")
    counts = {"batch": itertools.count(1), "save": itertools.count(1)}
    save_file = checkpoints.save_file

    def reach(place, before_dying=lambda: None):
        if next(counts[place]) == int(nth) and place == where:
            before_dying()
            os.kill(os.getpid(), signal.SIGKILL)

    def save_or_die(tensors, path, metadata):
        save_file(tensors, path, metadata)
        reach("save", lambda: os.truncate(path, 100))

    checkpoints.save_file = save_or_die
    loop.CHECKPOINT_SECONDS, loop.CHECKPOINT_COST = 0, float("inf")
    data = torch.randn(50, 4, generator=torch.Generator().manual_seed(0))
    with checkpoints.resumable("toy", SETTINGS) as folder:
        torch.manual_seed(rank())  # the loop must bring the processes to the same start
        model = Toy(lambda: reach("batch"))
        history = loop.train(
            model,
            lambda rng: Batches(by_length(np.arange(40), SETTINGS.batch_size, rng), data.__getitem__),
            data[40:].split(4),
            SETTINGS,
            by_muon=[model.layers[0].weight, model.unused.weight],
            checkpoints=folder,
        )
        if is_main():
            save_model(model, {"batches": next(counts["batch"]) - 1}, out)
            history.save(out)


if __name__ == "__main__":
    torch.optim.AdamW([nn.Parameter(torch.zeros(1))])  # its slow imports, once for all the forks
    for kill in sys.argv[2:]:
        if os.fork() == 0:
            run(Path(sys.argv[1]), kill)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL, f"{kill} was never reached"
    run(Path(sys.argv[1]))
