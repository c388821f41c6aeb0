"""A model folder's generator, run on students' histories."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch
from rapidfuzz.distance import Indel

from okt_core.generator.course import course_texts
from okt_core.generator.decoding import write_greedy, write_samples
from okt_core.generator.model import Generator
from okt_core.logs.schema import EXERCISE_KEY, content_hash
from okt_core.settings import Language
from okt_core.syntax.lexer import lex
from okt_core.syntax.sitter import is_valid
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
            programs = write_greedy(self.generator, examples, own_states)
        else:
            exercises = rows.select("problem_id", "attempt")[at].iter_rows()
            seeds = [(seed, int(content_hash(problem), 16), attempt) for problem, attempt in exercises]
            programs = write_samples(self.generator, examples, own_states, samples, seeds)
        if not (self.generator.editor and (language := self.generator.stripped)):
            return programs
        lasts = rows.select(pl.col("code").shift().over(EXERCISE_KEY)).to_series()[at]
        return [
            [applied_to(last, code, language) if last else code for code in codes]
            for last, codes in zip(lasts, programs, strict=True)
        ]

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


def applied_to(last: str, edited: str, language: Language) -> str:
    """The edit with the student's comments, which the generator never sees. One that does not parse is not made."""
    if not is_valid(edited, language):
        return last
    old, new = lex(last, language, keep_comments=True), lex(edited, language, keep_comments=True)
    for start, new_start, size in Indel.opcodes(old.tokens, new.tokens).as_matching_blocks():
        for at, gap in enumerate(old.gaps[start : start + size], new_start):
            if gap.strip():
                new.gaps[at] = gap
    return new.text() + old.tail
