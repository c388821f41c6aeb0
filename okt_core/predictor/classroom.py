"""The training students' answers, as a pool for each problem."""

from functools import cached_property

import numpy as np
import polars as pl

from okt_core.bags import overlap
from okt_core.logs.outcomes import stuck
from okt_core.predictor.pool import Pool
from okt_core.predictor.problems import words
from okt_core.predictor.programs import locate
from okt_core.predictor.restyle import Habits, habits_of
from okt_core.settings import Language
from okt_core.syntax.lexer import strip_comments

BORROWED_PROBLEMS = 3
MARKS = 3  # answers at each end of a history, by which a training student is recognised


def number_classmates(training: pl.DataFrame) -> pl.DataFrame:
    """The rows with a `classmate` number for each student. It follows what they wrote, so it says nothing of ids."""
    digest = pl.col("code_hash").str.slice(0, 8).str.to_integer(base=16).sum() % 2**32
    numbers = training.group_by("student_id", maintain_order=True).agg(classmate=digest)
    numbers = numbers.with_columns(pl.col("classmate").rank("ordinal").cast(pl.Int32) - 1)
    return training.join(numbers, on="student_id", maintain_order="left")


def stored_answers(numbered: pl.DataFrame, language: Language, pool_size: int) -> pl.DataFrame:
    """What a model folder keeps of the training rows: no ids, times or comments, and few students for each problem."""
    kept = (
        numbered.with_columns(stuck())
        .filter(pl.col("classmate").rank("dense").over("problem_id") <= pool_size)
        .sort("classmate", "step")
    )
    return kept.drop("code_hash", "split", strict=False).with_columns(
        student_id=pl.format("classmate {}", "classmate"),
        time=pl.lit(None, kept.schema["time"]),
        code=pl.Series([strip_comments(code, language) for code in kept["code"]], dtype=pl.String),
    )


def recognise(rows: pl.DataFrame, answers: pl.DataFrame, language: Language) -> dict[str, int]:
    """The classmate number of each student whose history holds that classmate's first and last stored answers."""
    position, key = pl.int_range(pl.len()).over("classmate"), ["problem_id", "attempt"]
    marks = answers.filter((position < MARKS) | (position >= pl.len().over("classmate") - MARKS))
    marks = marks.select("classmate", *key, "code", needed=pl.len().over("classmate"))
    rows = rows.join(marks, on=key, how="semi")
    rows = rows.with_columns(code=pl.Series([strip_comments(code, language) for code in rows["code"]], dtype=pl.String))
    matches = rows.join(marks, on=[*key, "code"]).group_by("student_id", "classmate", "needed").len()
    whole = matches.filter(pl.col("len") >= pl.col("needed")).sort("needed", "classmate")
    return dict(whole.select("student_id", "classmate").rows())


class Classroom:
    def __init__(self, answers: pl.DataFrame, prompts: dict[str, str], language: Language) -> None:
        self.prompts, self.language = prompts, language
        # Numbers run to the size of the whole class. Seats count only those whose answers were kept.
        self._answers = answers.with_columns(seat=pl.col("classmate").rank("dense") - 1)
        self.seats = answers["classmate"].n_unique()
        self._words = {problem: words(prompts[problem]) for problem in answers["problem_id"].unique()}
        self._borrowed: dict[tuple[str, str], Pool] = {}
        self._common: dict[tuple[Pool, Pool], tuple[np.ndarray, np.ndarray, float]] = {}

    def __reduce__(self) -> tuple:
        """A worker is sent the answers alone, and builds its own pools."""
        return Classroom, (self._answers, self.prompts, self.language)

    @cached_property
    def pools(self) -> dict[str, Pool]:
        by_problem = self._answers.partition_by("problem_id", as_dict=True)
        return {str(problem): Pool(rows, self.language) for (problem,), rows in by_problem.items()}

    def borrow(self, problem_id: str, prompt: str) -> Pool:
        """For a problem without a pool: answers to the problems whose prompts are most like its own."""
        if (problem_id, prompt) not in self._borrowed:
            others = [problem for problem in self.pools if problem != problem_id] or [problem_id]
            likeness = overlap([words(prompt)], [self._words[problem] for problem in others])[0]
            nearest = [others[at] for at in np.argsort(-likeness, kind="stable")[:BORROWED_PROBLEMS]]
            rows = self._answers.filter(pl.col("problem_id").is_in(nearest))
            # One problem from each classmate keeps the pool the usual size.
            turn = pl.col("problem_id").rank("dense").over("classmate") - 1
            rows = rows.filter(turn == pl.col("classmate") % pl.col("problem_id").n_unique().over("classmate"))
            self._borrowed[problem_id, prompt] = Pool(rows, self.language, borrowed=True)
        return self._borrowed[problem_id, prompt]

    def in_common(self, source: Pool, target: Pool) -> tuple[np.ndarray, np.ndarray, float]:
        """The target's columns for the source's common features, their rates in the source, and the pools' likeness."""
        if (source, target) not in self._common:
            (features, rates), (target_features, target_rates) = source.common, target.common
            places, found = locate(target_features, features)
            shared = np.minimum(rates[found], target_rates[places[found]]).sum()
            columns, known = locate(target.features, features)
            likeness = float(2 * shared / (rates.sum() + target_rates.sum() + 1))
            self._common[source, target] = columns[known], rates[known], likeness
        return self._common[source, target]

    @cached_property
    def layout_habits(self) -> Habits:
        step = max(1, len(self._answers) // 500)
        return habits_of([program for pool in self.pools.values() for program in pool.programs[::step]], memory=1)
