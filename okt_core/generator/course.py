"""A course's rows as the texts that the generator reads and writes."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from okt_core.generator.examples import Text
from okt_core.generator.settings import GeneratorSettings
from okt_core.generator.vocabulary import Vocabulary
from okt_core.logs.schema import EXERCISE_KEY
from okt_core.settings import Language
from okt_core.syntax.lexer import strip_comments

VOCABULARY_TEXTS = 20_000  # more would take longer, and give much the same tokens


def text_table(rows: pl.DataFrame, problems: pl.DataFrame, history_tokens: int) -> pl.DataFrame:
    """For each row: its prompt, its code, and the earlier answer that the generator reads, under a heading."""
    prompt = pl.col("problem_id").replace_strict(problems["problem_id"], problems["prompt"], return_dtype=pl.String)
    heading = earlier = pl.lit("")
    if history_tokens:
        verdicts = pl.col("tests").list.eval(pl.element().struct["verdict"].str.head(1)).list.join("").fill_null("")
        outcome = pl.format("\nscore {}\n{}\n", (100 * pl.col("score")).round().cast(pl.Int32), verdicts)
        rows = rows.with_columns(outcome=outcome)
        heading = pl.col("outcome").shift().over(EXERCISE_KEY).fill_null("\nother problem\n")
        answers = (pl.col("code").shift().over(key) for key in (EXERCISE_KEY, "student_id"))
        earlier = pl.coalesce(*answers, pl.lit(""))
    return rows.select("code", prompt=prompt.fill_null(""), heading=heading, earlier=earlier)


def texts_of(table: pl.DataFrame, stripped: Language | None, real_code: bool = False) -> Iterator[Text]:
    """`stripped` names the language whose comments are left out: of the history, and unless `real_code` of the code."""

    def clean(code: str) -> str:
        return strip_comments(code, stripped) if stripped else code

    for code, prompt, heading, earlier in table.iter_rows():
        yield Text(prompt, heading + clean(earlier), code if real_code else clean(code))


def learn_vocabulary(
    rows: pl.DataFrame, problems: pl.DataFrame, settings: GeneratorSettings, stripped: Language | None
) -> Vocabulary:
    """Learn from one answer for each student and problem, so that resubmitting does not make a phrase common."""
    table = text_table(rows, problems, settings.history_tokens).with_columns(earlier=pl.lit(""))
    last = rows.select(pl.struct(EXERCISE_KEY).is_last_distinct()).to_series().arg_true().to_numpy()
    chosen = last[np.linspace(0, len(last) - 1, min(len(last), VOCABULARY_TEXTS)).round().astype(int)]
    parts = (part for text in texts_of(table[chosen], stripped) for part in text)
    return Vocabulary.learn(parts, settings.tokens, settings.vocabulary_size)
