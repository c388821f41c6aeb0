"""How soon GPT-2 reaches, with this project's training, the loss that the authors' recipe has after 20 minutes.

    python -m benchmarks.convergence LOG [--prompts FILE] [--minutes N]

docs/speed.md gives the method.
"""

import argparse
import itertools
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.authors_recipe import BATCH_SIZE, AuthorsRecipe
from benchmarks.okt_recipe import OktRecipe
from benchmarks.workload import CODE_SIZE, DEVICE, GPT2, PROMPT_SIZE, prepare, seconds
from okt_core.logs.reading import read_log
from okt_core.logs.schema import Log
from okt_core.logs.settings import LogSettings
from okt_core.training.settings import TrainingSettings

VALIDATED = 48  # submissions
FIRST_BUDGET = 16
TRAINING = TrainingSettings(epochs=1, batch_size=BATCH_SIZE, learning_rate=1e-4)  # the paper preset's, on a course


def race(log: Log, backbone: str, limit: float) -> Iterator[tuple[str, int, float, float]]:
    """Each run's recipe, submissions, seconds and bits per byte. Ours start afresh with twice as many each time."""
    work, rng = prepare(log, backbone), np.random.default_rng(0)
    validates = work.rows["student_id"].rle_id().to_numpy()[work.by_length] % 4 == 0
    validation = np.sort(rng.permutation(work.by_length[validates])[:VALIDATED])
    order = rng.permutation(work.by_length[~validates])
    unit = math.log(2) * work.rows["code"][validation].str.len_bytes().to_numpy().sum()

    torch.manual_seed(0)
    authors, count, spent = AuthorsRecipe(backbone, PROMPT_SIZE + CODE_SIZE, DEVICE), 0, 0.0
    while spent < limit:
        rows = order.take(range(count, count + BATCH_SIZE), mode="wrap")
        spent += seconds(partial(authors.train, [work.submissions[row] for row in rows]))
        count += BATCH_SIZE
    target = authors.nats([work.submissions[row] for row in validation]) / unit
    yield "the authors'", count, spent, target

    for doublings in itertools.count():
        ours, count = OktRecipe(work, backbone, "words"), min(FIRST_BUDGET << doublings, len(order))
        spent = seconds(partial(ours.train, ours.data(np.sort(order[:count])), TRAINING))
        reached = ours.nats(ours.data(validation)) / unit
        yield "OKT", count, spent, reached
        if reached <= target or spent > limit / 2 or count == len(order):
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log", type=Path)
    parser.add_argument("--prompts", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    log = read_log(LogSettings(path=arguments.log, prompts=arguments.prompts))
    print("| recipe | submissions | seconds | bits per byte |\n| --- | --- | --- | --- |")
    for run in race(log, GPT2, 60 * arguments.minutes):
        print("| {} | {} | {:.0f} | {:.3f} |".format(*run), flush=True)


if __name__ == "__main__":
    main()
