"""A model folder's generator, run on students' histories."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch

from okt_core.generator.course import course_texts
from okt_core.generator.decoding import write_greedy, write_samples
from okt_core.generator.model import Generator
from okt_core.logs.schema import content_hash
from okt_core.training.batches import by_length
from okt_core.training.device import place

SCORED_AT_ONCE = 32
LOSSES = pl.Schema({"nats": pl.Float64, "tokens": pl.Int32, "bytes": pl.Int32, "cut": pl.Boolean})


@dataclass(frozen=True)
class Writer:
    """`rows` are whole histories, in order. `at` picks some of them, and `states` are those of all of them."""

    generator: Generator

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(place(Generator.load(folder)))

    def write(
        self, rows: pl.DataFrame, problems: pl.DataFrame, states: np.ndarray, at: np.ndarray, samples: int, seed: int
    ) -> list[list[str]]:
        """`samples` programs for each row, or for 0 the one greedy program."""
        texts = course_texts(self.generator, rows, problems, at)
        examples = self.generator.encode(text._replace(code="") for text in texts)
        own_states = torch.from_numpy(states[at])
        if samples == 0:
            return write_greedy(self.generator, examples, own_states)
        exercises = rows.select("problem_id", "attempt")[at].iter_rows()
        seeds = [(seed, int(content_hash(problem), 16), attempt) for problem, attempt in exercises]
        return write_samples(self.generator, examples, own_states, samples, seeds)

    @torch.no_grad()
    def loss(self, rows: pl.DataFrame, problems: pl.DataFrame, states: np.ndarray, at: np.ndarray) -> pl.DataFrame:
        """The generator's loss on each row's code as the student wrote it, comments included."""
        generator = self.generator
        examples = generator.encode(course_texts(generator, rows, problems, at))
        everything, nats = np.arange(len(examples)), np.empty(len(examples))
        for chosen in by_length(examples.lengths, SCORED_AT_ONCE):
            own_states = torch.from_numpy(states[at[chosen]]).to(generator.device)
            nats[chosen] = generator(examples, chosen, own_states).cpu().numpy()
        sizes = [generator.vocabulary.byte_lengths[examples.target(index)].sum() for index in range(len(examples))]
        columns = nats, examples.target_lengths(everything), sizes, examples.cut[:, -1]
        return pl.DataFrame(dict(zip(LOSSES, columns, strict=True)), schema=LOSSES)
