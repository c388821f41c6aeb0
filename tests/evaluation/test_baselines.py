import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from okt_core.evaluation.code_baselines import pooled_answers, predict_code
from okt_core.evaluation.outcome_baselines import predict_correctness
from tests.evaluation.made_up import problems_of, rows_of

PROBLEMS = problems_of(a="sum a list", b="find the largest", c="find the largest odd number")
FOR = "int {0}(int n) {{ int s = 0; for (int i = 0; i < n; i++) {{ s += i; }} return s; }}"
TERSE = "int {0}(int n) {{ return n > 0 ? n : -n; }}"
STYLES = {"f1": FOR, "f2": FOR.replace("; ", ";\n"), "f3": FOR + " // done", "t1": TERSE, "t2": TERSE + " // mine"}
TRAINING = rows_of(*((student, name, style.format(name), 1) for student, style in STYLES.items() for name in "ab"))


def baselines(histories, training=TRAINING):
    return predict_code(histories, training, PROBLEMS, "java", 10)


def test_neighbours_follows_the_students_style_once_it_has_seen_it():
    found = baselines(rows_of(("s", "a", TERSE.format("a"), 1), ("s", "b", "x", 0), ("s", "b", "y", 1)))
    assert found["majority"].to_list() == [FOR.format(name) for name in "abb"]
    assert all("for" in code for code in found["consensus"])
    assert found["neighbours"][0] == found["consensus"][0]
    assert found["neighbours"][1].startswith(TERSE.format("b"))
    assert found["neighbours"][2] == found["copy"][2] == "x"


def test_majority_takes_the_earliest_in_a_tie_and_ignores_resubmissions():
    training = rows_of(("p", "a", "z", 0), ("p", "a", "y", 1), ("q", "a", "y", 1))
    assert baselines(rows_of(("s", "a", "x", 1)), training)["majority"][0] == "z"


def test_an_unseen_problem_borrows_the_closest_prompts_answers_but_never_the_students_own():
    found = baselines(rows_of(("s", "a", "mine", 1), ("s", "c", "x", 1))).row(1, named=True)
    assert (found["majority"], found["copy"]) == (FOR.format("b"), "mine")
    later = rows_of(("s", "b", "later", 1), ("s", "b", "later", 1), ("t", "b", "other", 1))
    assert baselines(rows_of(("s", "c", "x", 1)), later)["neighbours"][0] == "other"


def test_pools_are_capped_and_share_their_students():
    pooled = pooled_answers(TRAINING, 2)
    assert (len(pooled), pooled["student_id"].n_unique()) == (4, 2)


def test_no_baseline_sees_its_own_row_or_a_later_one():
    training = pl.concat([TRAINING, rows_of(*((f"u{n}", "a", "x", n % 3 // 2) for n in range(60) for _ in range(2)))])
    start = [("s", "a", FOR.format("a"), 0), ("s", "a", FOR.format("a"), 1)]
    one, other = (
        rows_of(*start, *[("s", "b", style.format("b"), score)] * 3) for style, score in ((FOR, 0), (TERSE, 1))
    )
    for predict in (baselines, lambda rows, training: predict_correctness(rows, training, 0)):
        found, changed = predict(one, training), predict(other, training)
        assert found[:3].equals(changed[:3])
        assert not found.equals(changed)


def test_features_learn_ability_which_difficulty_cannot():
    random = np.random.default_rng(0)
    marks = [(f"s{n:02}", f"p{p}", "x", int(random.random() < 0.1 + n % 2 * 0.8)) for n in range(40) for p in range(10)]
    training, test = rows_of(*marks[:300]), rows_of(*marks[300:])
    found = predict_correctness(test, training, 0)
    assert (
        roc_auc_score(test["correct"], found["features"]) > 0.75 > roc_auc_score(test["correct"], found["difficulty"])
    )


def test_training_rows_of_one_class_give_their_shrunken_rate():
    found = predict_correctness(rows_of(("s", "c", "x", 0), ("s", "c", "x", 1)), TRAINING, 0)
    assert found["features"].to_list() == pytest.approx([11 / 12, 0.5])
