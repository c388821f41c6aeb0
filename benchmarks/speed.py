"""Submissions a second on GPT-2 124M: the paper authors' recipe against this project's training and decoding.

    python -m benchmarks.speed [LOG] [--prompts FILE] [--random-weights]

docs/speed.md gives the method.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import numpy as np
import torch
from transformers import GPT2Config

from benchmarks.authors_recipe import AuthorsRecipe
from benchmarks.okt_recipe import OktRecipe
from benchmarks.random_gpt2 import write_random_gpt2
from benchmarks.workload import CODE_SIZE, DEVICE, GPT2, PROMPT_SIZE, Work, hold_out, prepare, seconds
from okt_core.generator.settings import Tokens
from okt_core.logs.reading import read_log
from okt_core.logs.schema import Log
from okt_core.logs.settings import LogSettings, SimulationSettings
from okt_core.logs.simulation.course import write_course
from okt_core.training.device import autocast, describe
from okt_core.training.settings import TrainingSettings

EPOCHS = 2  # of this project's training, so that it too takes more than one step


class Sizes(NamedTuple):
    trained: int
    decoded: int
    decoded_singly: int
    matrix: int


SIZES = {"cpu": Sizes(16, 64, 4, 2048), "mps": Sizes(64, 128, 8, 4096), "cuda": Sizes(512, 512, 16, 8192)}


class Result(NamedTuple):
    name: str
    tokens: float  # in a trained submission, with its prompt
    training: float  # submissions a second
    decoding: float
    useful_flops: float | None = None  # a second, in training


def matrix_rate(size: int) -> float:
    """Operations a second in a large product, at the precision that this project trains in: the best of 10."""
    with autocast(DEVICE, worthwhile=True):
        matrix = torch.randn(size, size, device=DEVICE) @ torch.eye(size, device=DEVICE)
        return 2 * size**3 / min(seconds(lambda: matrix @ matrix) for _ in range(10))


def time_authors(work: Work, backbone: str, sizes: Sizes) -> Result:
    recipe = AuthorsRecipe(backbone, PROMPT_SIZE + CODE_SIZE, DEVICE)
    trained, decoded, singly = ([work.submissions[row] for row in work.spread(count)] for count in sizes[:3])
    warm_up = [trained[0]._replace(code=trained[0].code[:4])]
    recipe.train(warm_up)
    recipe.decode(warm_up)
    shuffled = [trained[index] for index in np.random.default_rng(0).permutation(len(trained))]
    training = len(trained) / seconds(lambda: recipe.train(shuffled))
    # One at a time, a token costs the same in any submission, so a few submissions give the rate for all.
    token_rate = sum(len(each.code) + 1 for each in singly) / seconds(lambda: recipe.decode(singly))
    decoding = token_rate / np.mean([len(each.code) + 1 for each in decoded])
    tokens = np.mean([len(each.prompt) + len(each.code) + 2 for each in trained])
    return Result("authors' recipe", float(tokens), training, float(decoding))


def time_project(work: Work, backbone: str, sizes: Sizes, tokens: Tokens) -> Result:
    recipe = OktRecipe(work, backbone, tokens)
    trained, decoded, warm_up = map(recipe.data, [*map(work.spread, sizes[:2]), work.by_length[:1]])
    training = TrainingSettings(epochs=EPOCHS, batch_size=16, learning_rate=1e-5)
    recipe.train(warm_up, replace(training, epochs=1))
    recipe.decode(warm_up)
    epoch = seconds(lambda: recipe.train(trained, training)) / EPOCHS
    decoding = len(decoded.rows) / seconds(lambda: recipe.decode(decoded))

    # Six operations for each weight and token. Padding, attention and the tracer count for nothing.
    body = recipe.generator.backbone.num_parameters(exclude_embeddings=True)
    head = recipe.generator.backbone.get_output_embeddings().weight.numel()
    examples = trained.examples
    useful = 6.0 * (
        body * int((examples.lengths - 1).sum()) + head * int((examples.lengths - examples.context_lengths).sum())
    )
    return Result(f"okt, {tokens}", float(examples.lengths.mean()), len(examples) / epoch, decoding, useful / epoch)


def compare(log: Log, backbone: str, sizes: Sizes) -> str:
    work, peak = prepare(log, backbone), matrix_rate(sizes.matrix)
    authors = time_authors(work, backbone, sizes)
    results = [authors, *(time_project(work, backbone, sizes, tokens) for tokens in reversed(get_args(Tokens)))]
    lines = [
        f"On {describe(DEVICE)}: {peak / 1e9:,.0f} GFLOP/s in a large matrix product. "
        f"{sizes.trained} submissions trained and "
        f"{sizes.decoded} decoded, drawn from the {len(work.by_length)} of {len(work.rows)} held out that need no cut.",
        "",
        "| recipe | tokens a submission | trained a second | ratio | decoded a second | ratio | share of matrix rate |",
        "| --- | --- | --- | --- | --- | --- | --- |",
    ]
    for name, tokens, training, decoding, useful in results:
        share = "" if useful is None else f"{useful / peak:.0%}"
        lines.append(
            f"| {name} | {tokens:.0f} | {training:.3g} | {training / authors.training:.1f}x "
            f"| {decoding:.3g} | {decoding / authors.decoding:.1f}x | {share} |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log", nargs="?", type=Path, help="a log of submissions; by default the simulated course")
    parser.add_argument("--prompts", type=Path)
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        path, backbone = arguments.log or Path(scratch, "course"), GPT2
        if arguments.log is None:
            write_course(path, SimulationSettings())
        log = read_log(LogSettings(path=path, prompts=arguments.prompts))
        print(f"Log: {arguments.log or 'the simulated course'}.")
        if arguments.random_weights:
            backbone = f"{scratch}/gpt2"
            write_random_gpt2(Path(backbone), [*hold_out(log)[0]["code"], *log.problems["prompt"]], GPT2Config())
            print("Random weights. In place of GPT-2's tokenizer, one with its cuts that was learned from this log.")
        print(compare(log, backbone, SIZES[DEVICE.type]))


if __name__ == "__main__":
    main()
