"""A course's rows as the texts that the generator reads and writes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from okt_core.generator.examples import Examples, Text
from okt_core.generator.model import Generator
from okt_core.generator.settings import GeneratorSettings
from okt_core.generator.vocabulary import Vocabulary
from okt_core.logs.schema import EXERCISE_KEY, content_hash
from okt_core.settings import Language
from okt_core.syntax.lexer import strip_comments

FIRST_ATTEMPT = "\nother problem\n"
VOCABULARY_ROWS = 20_000  # more would take longer, and give much the same tokens
TRAINING_ROWS = 100_000
VALIDATION_ROWS = 2000  # enough to choose an epoch by, however large the course


class Part(NamedTuple):
    """Whole histories, and which of their rows count in the loss."""

    rows: pl.DataFrame
    at: np.ndarray

    def parsed(self) -> np.ndarray:
        """The rows that count for the code loss."""
        return self.at[self.rows["parsed"].to_numpy()[self.at]]


def training_and_validation(sequences: pl.DataFrame | pl.LazyFrame, settings: GeneratorSettings) -> tuple[Part, Part]:
    parts = []
    for side, most in ("train", TRAINING_ROWS), ("validation", VALIDATION_ROWS):
        rows = sequences.lazy().filter(split=side).collect()
        counted = rows.select(pl.int_range(pl.len()).over(EXERCISE_KEY) < (settings.max_attempts or len(rows)))
        parts.append(Part(rows, _at_most(np.flatnonzero(counted.to_series()), most)))
    return parts[0], parts[1]


def learn_vocabulary(
    rows: pl.DataFrame, problems: pl.DataFrame, settings: GeneratorSettings, stripped: Language | None
) -> Vocabulary:
    """Learn from one answer for each student and problem, so that resubmitting does not make a phrase common."""
    last = np.flatnonzero(rows.select(pl.struct(EXERCISE_KEY).is_last_distinct()).to_series())
    table = _texts(rows, problems, settings.prompt_tokens > 0, settings.edits or settings.history_tokens > 0)
    table = table[_at_most(last, VOCABULARY_ROWS)]
    parts = (
        part for code, prompt, heading, *_ in table.iter_rows() for part in (prompt, heading, _clean(code, stripped))
    )
    return Vocabulary.learn(parts, settings.tokens, settings.vocabulary_size)


def course_texts(generator: Generator, rows: pl.DataFrame, problems: pl.DataFrame, at: np.ndarray) -> Iterator[Text]:
    """For the rows `at`: what the generator reads, and the code as the student wrote it."""
    edits = generator.editor is not None
    table = _texts(rows, problems, generator.limits.prompt > 0, edits or generator.limits.history > 0)
    for code, prompt, heading, earlier, is_retry in table[at].iter_rows():
        earlier = _clean(earlier, generator.stripped)
        yield Text(prompt, heading if edits or not heading else heading + earlier, code, earlier, edits and is_retry)


def training_examples(generator: Generator, part: Part, problems: pl.DataFrame) -> Examples:
    """An example for each of `part.parsed()`."""
    texts = course_texts(generator, part.rows, problems, part.parsed())
    return generator.encode(text._replace(code=_clean(text.code, generator.stripped)) for text in texts)


def _texts(rows: pl.DataFrame, problems: pl.DataFrame, with_prompt: bool, with_history: bool) -> pl.DataFrame:
    """For each row: its code, its prompt, how the earlier answer fared, that answer, and whether it retries it."""
    prompts = [
        (with_prompt and text) or _tag(name) for name, text in problems.select("problem_id", "prompt").iter_rows()
    ]
    prompt = pl.col("problem_id").replace_strict(problems["problem_id"], prompts, return_dtype=pl.String)
    answers = (pl.col("code").shift().over(key) for key in (EXERCISE_KEY, "student_id"))
    heading, earlier = pl.lit(""), pl.coalesce(*answers, pl.lit(""))
    if with_history:
        verdicts = pl.col("tests").list.eval(pl.element().struct["verdict"].str.head(1)).list.join("").fill_null("")
        outcome = pl.format("\nscore {}\n{}\n", (100 * pl.col("score")).round().cast(pl.Int32), verdicts)
        rows = rows.with_columns(outcome=outcome)
        heading = pl.col("outcome").shift().over(EXERCISE_KEY).fill_null(FIRST_ATTEMPT)
    is_retry = ~pl.struct(EXERCISE_KEY).is_first_distinct()
    return rows.select("code", prompt=prompt, heading=heading, earlier=earlier, is_retry=is_retry)


def _tag(problem: str) -> str:
    """A word that stands for the problem. It is repeated, as each of its tokens also carries the state."""
    return f" {int(content_hash(problem), 16) % 10**8}" * 4


def _clean(code: str, stripped: Language | None) -> str:
    return strip_comments(code, stripped) if stripped else code


def _at_most(indices: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced, if there are too many."""
    return indices[np.linspace(0, len(indices) - 1, min(len(indices), most)).round().astype(int)]
