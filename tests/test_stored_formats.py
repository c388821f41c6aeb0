"""What users stored with an earlier release must open, whole, in this one.

The fixtures were made from the tiny simulated course. Never make them again: add a folder for a new format instead.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from okt_core.encoders import published
from okt_core.evaluation.similarity import similarity
from okt_core.files import read_json
from okt_core.logs.schema import Log
from okt_core.predictor.model import Predictor
from tests.manual import shown

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def predictions(predictor, log):
    rows = predictor.histories(log.submissions)
    return predictor.predict_past(rows, log.problems, rows["step"] >= 0)


def test_a_read_only_model_of_format_1_opens_whole_and_saves_as_format_2(tmp_path):
    old, log = shutil.copytree(FORMAT_1 / "model", tmp_path / "old"), Log.load(FORMAT_1 / "log")
    for path in (old, *old.rglob("*")):
        path.chmod(0o555)
    before, predictor = contents(old), Predictor.load(old)

    kept = ["classmate", "problem_id", "attempt", "code", "score", "tests"]
    assert_frame_equal(predictor.answers[kept], pl.read_parquet(old / "answers.parquet")[kept])
    # The networks are the same. The rankers are fitted again, on today's features.
    now, then = predictions(predictor, log), pl.read_parquet(FORMAT_1 / "predictions.parquet")
    assert_frame_equal(now["student_id", "step", "nats"], then["student_id", "step", "nats"], rel_tol=1e-3)
    assert np.corrcoef(now["p_correct"], then["p_correct"])[0, 1] > 0.7
    assert (now["predicted_code"] == then["predicted_code"]).mean() > 0.6
    assert np.mean([*map(similarity, now["predicted_code"], then["predicted_code"], strict=True)]) > 0.85

    names = {"loaded": predictor, "new": tmp_path / "new"}  # opening it again would fit the rankers again
    exec(shown("predictor", "old-model", {'okt.load("old-model")': "loaded", '"model"': "new"}), names)
    assert contents(old) == before
    manifest = read_json(tmp_path / "new/manifest.json")
    assert manifest["format_version"] == 2 and "salt" not in manifest
    assert_frame_equal(predictions(Predictor.load(tmp_path / "new"), log), now)


def test_a_model_of_format_1_knows_its_students_by_their_answers_whatever_their_ids():
    predictor, log = Predictor(FORMAT_1 / "model"), Log.load(FORMAT_1 / "log")
    known = predictor.answers.with_columns(code=pl.col("code") + "// a comment").drop("parsed")
    both = pl.concat([log.submissions, known], how="diagonal").select(log.submissions.columns)
    assert set(predictor.trained_on(replace(log, submissions=both))) == set(known["student_id"])


def test_embeddings_of_format_1_open_and_match_their_encoder():
    tables = {name: published.read(FORMAT_1 / "embeddings" / name) for name in published.FILES}
    submissions = Log.load(FORMAT_1 / "log").submissions
    assert submissions.join(tables[published.SUBMISSIONS], on=published.SUBMISSION_COLUMNS, how="anti").is_empty()
    stored = published.vectors_for(tables[published.CODE], submissions["code_hash"])
    fresh = Predictor.load(FORMAT_1 / "model").networks.code_encoder.embed(submissions["code"].to_list())
    assert stored.any() and np.allclose(stored, fresh, atol=1e-4)
