"""Simple ways to predict a student's code: majority, copy, consensus and neighbours."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from okt_core.bags import overlap
from okt_core.evaluation.codebleu import CodeBleu
from okt_core.logs.schema import EXERCISE_KEY, SUBMISSION_KEY, content_hash
from okt_core.settings import Language

SHARPNESS = 2  # a neighbour's weight is exp(SHARPNESS * likeness)

Likeness = dict[tuple[str, int], np.ndarray]  # of a submission to each answer in its problem's pool


class Pool(NamedTuple):
    """Training students' answers to one problem."""

    students: np.ndarray  # their numbers
    codes: list[str]
    closeness: np.ndarray  # (answers, answers)


def previous_attempt() -> pl.Expr:
    return _last_code().over(EXERCISE_KEY)


def first_answers(rows: pl.DataFrame) -> pl.DataFrame:
    """The first program that parses, from each student for each problem."""
    return rows.filter("parsed").unique(EXERCISE_KEY, keep="first", maintain_order=True)


def pooled_answers(training: pl.DataFrame, size: int) -> pl.DataFrame:
    """At most `size` answers to each problem. One order of students serves all, so that the pools share students."""
    answers = first_answers(training)
    order = pl.Series([content_hash(student) for student in answers["student_id"]], dtype=pl.String)
    return answers.with_columns(order=order).filter(pl.col("order").rank("ordinal").over("problem_id") <= size)


def predict_code(
    histories: pl.DataFrame, training: pl.DataFrame, problems: pl.DataFrame, language: Language, pool_size: int
) -> pl.DataFrame:
    """Each baseline's program for each row."""
    answers, pooled = first_answers(histories), pooled_answers(training, pool_size)
    numbers = {student: number for number, student in enumerate(pooled["student_id"].unique(maintain_order=True))}
    pools, likeness = _compare(answers, pooled, numbers, CodeBleu([*answers["code"], *pooled["code"]], language))
    source = _source_problems(problems, list(pools))
    rows = histories.with_columns(
        source=pl.col("problem_id").replace_strict(source, default=None, return_dtype=pl.String),
        previous=previous_attempt(),
        latest=_last_code().over("student_id"),
    )

    def by_source(answers: dict[str, str]) -> pl.Expr:
        return pl.col("source").replace_strict(answers, default="", return_dtype=pl.String)

    majority = by_source(_majorities(training))
    own_program = pl.when(~pl.col("problem_id").is_in(list(pools))).then("latest")
    return rows.select(
        *SUBMISSION_KEY,
        majority=majority,
        copy=pl.coalesce("previous", own_program, majority),
        consensus=by_source({name: pool.codes[pool.closeness.sum(axis=1).argmax()] for name, pool in pools.items()}),
        neighbours=pl.Series(_neighbours(rows, pools, likeness, numbers), dtype=pl.String),
    )


def _last_code() -> pl.Expr:
    return pl.when(pl.col("code").str.strip_chars() != "").then("code").shift().forward_fill()


def _majorities(training: pl.DataFrame) -> dict[str, str]:
    words = pl.col("code").str.extract_all(r"\S+").list.join(" ").alias("words")
    same = first_answers(training).group_by("problem_id", words, maintain_order=True)
    counted = same.agg(pl.col("code").first(), pl.len())
    return dict(counted.group_by("problem_id").agg(pl.col("code").get(pl.col("len").arg_max())).iter_rows())


def _source_problems(problems: pl.DataFrame, answered: list[str]) -> dict[str, str]:
    """Whose pool each problem draws on: its own, or else that of the problem with the closest prompt."""
    if not answered:
        return {}
    words = {
        name: re.findall(r"\w+", prompt or "") for name, prompt in problems.select("problem_id", "prompt").iter_rows()
    }
    closest = overlap(list(words.values()), [words.get(name, []) for name in answered]).argmax(axis=1)
    return {name: answered[at] for name, at in zip(words, closest, strict=True)} | {name: name for name in answered}


def _compare(
    answers: pl.DataFrame, pooled: pl.DataFrame, numbers: dict[str, int], scorer: CodeBleu
) -> tuple[dict[str, Pool], Likeness]:
    """Each problem's pool, and the standardised closeness of each of `answers` to those in its problem's pool."""
    pools = {}
    likeness: Likeness = {}
    for (problem,), pool in pooled.group_by("problem_id", maintain_order=True):
        own = answers.filter(problem_id=problem)
        codes = pool["code"].to_list()
        within, between = np.split(scorer.closeness([*codes, *own["code"]], codes), [len(pool)])
        students = np.array([numbers[student] for student in pool["student_id"]])
        pools[problem] = Pool(students, codes, within.copy())
        standard = (between - between.mean(axis=1, keepdims=True)) / (between.std(axis=1, keepdims=True) + 1e-6)
        likeness.update(zip(own[SUBMISSION_KEY].iter_rows(), standard, strict=True))
    return pools, likeness


def _neighbours(rows: pl.DataFrame, pools: dict[str, Pool], likeness: Likeness, numbers: dict[str, int]) -> list[str]:
    chosen = []
    for (student,), history in rows.group_by("student_id", maintain_order=True):
        total, compared = np.zeros((2, len(numbers)))
        for step, problem, source, previous in history["step", "problem_id", "source", "previous"].iter_rows():
            if previous is not None or source is None:
                chosen.append(previous or "")
            else:
                pool = pools[source]
                # Where the split is by problem, a pool may hold this student's own later work.
                others = pool.students != numbers.get(student)
                weights = np.exp(SHARPNESS * total[pool.students] / np.maximum(compared[pool.students], 1)) * others
                chosen.append(pool.codes[(pool.closeness @ weights * others).argmax()] if others.any() else "")
            if (student, step) in likeness:
                total[pools[problem].students] += likeness[student, step]
                compared[pools[problem].students] += 1
    return chosen
