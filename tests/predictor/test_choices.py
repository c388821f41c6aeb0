"""Which problem comes next, which problems are known, and what validation students settle."""

import numpy as np
import polars as pl
import pytest

from okt_core.logs.outcomes import stuck
from okt_core.logs.reading import from_frame
from okt_core.predictor.problems import course_order, match_problems
from okt_core.predictor.tuning import SHARES, best_share
from okt_core.predictor.upcoming import next_problems


def log_of(attempts, prompts=None):
    problems, scores = zip(*attempts, strict=True)
    frame = pl.DataFrame(
        {"student": "s", "problem": problems, "order": range(len(scores)), "correct": scores, "code": "x"}
    )
    return from_frame(frame, prompts and pl.DataFrame({"problem": [*prompts], "prompt": [*prompts.values()]}))


@pytest.mark.parametrize(
    ("attempts", "resubmit", "expected"),
    [
        ([("a", 0)], True, "a"),
        ([("a", 0)], False, "b"),
        ([("b", 1), ("b", 0)], True, "c"),
        ([("b", 0), ("c", 1)], True, "a"),
        ([("a", 1), ("b", 1), ("c", 1)], True, "c"),
    ],
)
def test_the_next_problem(attempts, resubmit, expected):
    assert next_problems(log_of(attempts).submissions, ["a", "b", "c"], resubmit)["problem_id"].item() == expected


@pytest.mark.parametrize(
    ("outcomes", "labels"),
    [
        ([0, 0, 0, 0], [True, True, None, None]),
        ([0, 0, 0, 1], [True, False, False, False]),
        ([1, 0, 0, 0], [False, None, None, None]),
    ],
)
def test_a_student_who_has_not_used_three_chances_is_unknown_not_stuck(outcomes, labels):
    assert log_of([("a", each) for each in outcomes]).submissions.select(stuck()).to_series().to_list() == labels


def test_problems_are_matched_by_prompt_where_ids_mislead():
    known = log_of([("1", 1)], {"1": "Add two numbers.", "2": "Reverse a string.", "3": "Count vowels."}).problems
    log = log_of([("rev", 1)], {"1": "Draw a tree.", "rev": "Reverse a string."})
    ids, problems = match_problems(log.problems, known)
    assert ids["rev"] == "2" and ids["1"] not in known["problem_id"]
    assert problems.filter(problem_id=ids["1"])["prompt"].item() == "Draw a tree."
    assert course_order(log, known, trained={"1", "2", "3"}) == ["rev", "3"]


def test_a_share_must_beat_its_standard_error():
    def share(gains):
        outcomes = np.outer(gains, SHARES == 0.3).tolist()
        return best_share(pl.DataFrame({"student_id": [*"abcd"][: len(gains)], "merit": outcomes}), "merit")

    assert share([1, 1.2, 0.9, 1.1]) == 0.3
    assert share([5, -1, -1, -1]) == share([9]) == 0
