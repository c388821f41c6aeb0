"""The submissions on which both recipes for GPT-2 are timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from transformers import AutoTokenizer

from benchmarks.authors_recipe import Submission
from okt_core.logs.schema import Log
from okt_core.tracers.inputs import problem_index
from okt_core.training.device import pick_device

DEVICE = pick_device(large=True)
GPT2 = "openai-community/gpt2"
PROMPT_SIZE, CODE_SIZE, SEQUENCE_LENGTH = 768, 200, 200  # the paper's
MOST_PROMPT_TOKENS, MOST_CODE_TOKENS = 400, 400  # in GPT-2's tokens; the authors' decoding stops at 400


@dataclass(frozen=True)
class Work:
    """What both sides are timed on. Vectors are random, as their values do not change the time."""

    known: pl.DataFrame  # the students that vocabularies are learned from
    rows: pl.DataFrame  # the others
    problems: pl.DataFrame
    prompt_vectors: np.ndarray
    code_vectors: np.ndarray
    submissions: list[Submission]  # `rows`, for the authors' recipe
    by_length: np.ndarray  # the rows that neither side would cut, shortest first

    def spread(self, count: int) -> np.ndarray:
        """Rows at evenly spaced quantiles of length, so that a few stand for all."""
        count = min(count, len(self.by_length))
        return np.sort(self.by_length[((np.arange(count) + 0.5) * len(self.by_length) / count).astype(int)])


def hold_out(log: Log) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = log.submissions.with_columns(parsed=True, sequence=pl.col("step") // SEQUENCE_LENGTH)
    timed = pl.col("student_id").rle_id() % 5 == 0
    return rows.filter(~timed), rows.filter(timed)


def prepare(log: Log, backbone: str) -> Work:
    known, rows = hold_out(log)
    rng, tokenizer = np.random.default_rng(0), AutoTokenizer.from_pretrained(backbone)
    prompt_vectors = rng.standard_normal((len(log.problems), PROMPT_SIZE), np.float32)
    code_vectors = rng.standard_normal((len(rows), CODE_SIZE), np.float32)
    problem = problem_index(rows, log.problems)
    inputs = torch.from_numpy(np.hstack([prompt_vectors[problem], code_vectors]))
    prompts, codes = (
        tokenizer(texts.to_list(), verbose=False)["input_ids"] for texts in (log.problems["prompt"], rows["code"])
    )
    places = rows.select(pl.col("step") % SEQUENCE_LENGTH, pl.len().over("student_id", "sequence")).iter_rows()
    submissions = [
        Submission(prompts[problem[row]], codes[row], inputs[row - step : row - step + steps], step)
        for row, (step, steps) in enumerate(places)
    ]
    lengths = np.array([(len(each.prompt), len(each.code)) for each in submissions])
    uncut = np.flatnonzero((lengths < (MOST_PROMPT_TOKENS, MOST_CODE_TOKENS)).all(axis=1))
    by_length = uncut[np.argsort(lengths[uncut].sum(axis=1), kind="stable")]
    return Work(known, rows, log.problems, prompt_vectors, code_vectors, submissions, by_length)


def seconds(job: Callable[[], object]) -> float:
    wait = torch.get_device_module(DEVICE).synchronize
    wait()
    started = time.perf_counter()
    job()
    wait()
    return time.perf_counter() - started
