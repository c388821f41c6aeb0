"""What users stored with an earlier release must open, whole, in this one.

The fixtures were made from the tiny simulated course. Never make them again: add a folder for a new format instead.
"""

from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from okt_core.encoders import published
from okt_core.logs.schema import Log
from okt_core.predictor.model import Predictor

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1"


def test_a_model_of_format_1_predicts_what_it_did():
    predictor, log = Predictor.load(FORMAT_1 / "model"), Log.load(FORMAT_1 / "log")
    rows = predictor.histories(log.submissions)
    stored = pl.read_parquet(FORMAT_1 / "predictions.parquet")
    predictions = predictor.predict_past(rows, log.problems, rows["step"] >= 0)
    numbers = ["student_id", "step", "p_correct", "p_stuck", "test_risks", "anonymous_p_correct", "nats"]
    assert_frame_equal(predictions.select(numbers), stored.select(numbers), rel_tol=1e-3, abs_tol=1e-3)
    # Rounding differs between processors, and can tip a close choice.
    assert (predictions["predicted_code"] == stored["predicted_code"]).mean() > 0.9


def test_embeddings_of_format_1_open_and_match_their_encoder():
    tables = {name: published.read(FORMAT_1 / "embeddings" / name) for name in published.FILES}
    submissions = Log.load(FORMAT_1 / "log").submissions
    assert submissions.join(tables[published.SUBMISSIONS], on=published.SUBMISSION_COLUMNS, how="anti").is_empty()
    stored = published.vectors_for(tables[published.CODE], submissions["code_hash"])
    fresh = Predictor.load(FORMAT_1 / "model").networks.code_encoder.embed(submissions["code"].to_list())
    assert stored.any() and np.allclose(stored, fresh, atol=1e-4)
