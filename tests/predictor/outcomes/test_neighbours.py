import numpy as np
import polars as pl
from scipy.special import expit

from okt_core.predictor.classmates import as_answers
from okt_core.predictor.outcomes.neighbours import failure_features, neighbour_features
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.situations import situations
from tests.evaluation.made_up import rows_of


def test_a_tests_rate_is_its_share_among_classmates_failures():
    verdicts = ["ff"] * 5 + ["fp"] * 15 + ["pp"] * 7
    rows = rows_of(*((f"s{at:02}", "p", "x", each.count("p") / 2, each) for at, each in enumerate(verdicts)))
    index = Index(as_answers(rows.with_columns(classmate=pl.row_index()), pool_size=30), "python")
    (situation,) = situations(index, index.answers, np.array([len(rows) - 1]))
    assert np.allclose(expit(failure_features(situation)["rate_class"]), [1, 0.25], atol=0.02)


def test_an_attempt_at_a_problem_that_nobody_has_answered_is_not_far_from_classmates():
    answers = rows_of(*((student, "p", "x = 1", 1.0, "p") for student in "ab")).with_columns(classmate=pl.row_index())
    index = Index(as_answers(answers, pool_size=30), "python")
    rows = rows_of(*(("c", problem, "x = 1", 0.0, "f") for problem in "ppqq")).with_columns(classmate=None)
    answered, new = map(neighbour_features, situations(index, rows, np.array([1, 3])))
    assert answered["nearest_classmate"] > 0.5
    assert np.isnan([new[name] for name in ("nearest_classmate", "common_result", "nearer_correct")]).all()
