import numpy as np
import polars as pl
from scipy.special import expit

from okt_core.predictor.classmates import as_answers
from okt_core.predictor.outcomes.neighbours import failure_features
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.situations import situations
from tests.evaluation.made_up import rows_of


def test_a_tests_rate_is_its_share_among_classmates_failures():
    verdicts = ["ff"] * 5 + ["fp"] * 15 + ["pp"] * 7
    rows = rows_of(*((f"s{at:02}", "p", "x", each.count("p") / 2, each) for at, each in enumerate(verdicts)))
    index = Index(as_answers(rows.with_columns(classmate=pl.row_index()), pool_size=30), "python")
    (situation,) = situations(index, index.answers, np.array([len(rows) - 1]))
    assert np.allclose(expit(failure_features(situation)["rate_class"]), [1, 0.25], atol=0.02)
