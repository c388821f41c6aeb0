import random

import numpy as np
import polars as pl
import pytest

from okt_core.logs.schema import SUBMISSIONS, content_hash
from okt_core.trajectories.course import from_log


@pytest.fixture(scope="session")
def course_of():
    """From {student: [(problem, code, correct), ...]}. A student's name starts with their split.

    A code's tree is its words, and it has none if it holds a question mark. A problem "2020/a" is a in cohort 2020.
    """

    def build(histories, success="first_attempt"):
        rows = [
            {
                "student_id": student,
                "step": step,
                "cohort": problem.rpartition("/")[0],
                "problem_id": problem.rpartition("/")[2],
                "score": float(correct),
                "correct": correct,
                "code": code,
                "code_hash": content_hash(code),
            }
            for student in sorted(histories)
            for step, (problem, code, correct) in enumerate(histories[student])
        ]
        submissions = pl.DataFrame(rows, SUBMISSIONS)
        trees = (
            submissions.filter(~pl.col("code").str.contains("?", literal=True))
            .select("student_id", "step", "code_hash", labels=pl.col("code").str.extract_all(r"\S+"))
            .with_columns(parents=pl.int_ranges(-1, pl.col("labels").list.len() - 1, dtype=pl.Int32))
        )
        roster = pl.DataFrame({"student_id": list(histories), "split": [name.split()[0] for name in histories]})
        return from_log(submissions, trees, roster, success)

    return build


@pytest.fixture(scope="session")
def histories():
    """A planted course: those who write `good` at the first problem, and only they, get the third right at once."""
    rng = random.Random(0)

    def history(good):
        first = [("a", "good" if good else "bad", False), ("a", "done", True)]
        second = [("b", rng.choice(["x", "y", "?"]), rng.random() < 0.5) for _ in range(rng.randint(1, 3))]
        return [*first, *second, ("c", "z", good)]

    sizes = {"train": 60, "validation": 20, "test": 20}
    return {f"{split} {index}": history(index % 2 == 0) for split, size in sizes.items() for index in range(size)}


@pytest.fixture(scope="session")
def vectors_of():
    def build(course):
        hashes = course.trees["code_hash"]
        vectors = np.array([np.random.default_rng(int(key, 16)).normal(size=6) for key in hashes], np.float32)
        return pl.DataFrame({"code_hash": hashes, "vector": vectors})

    return build
