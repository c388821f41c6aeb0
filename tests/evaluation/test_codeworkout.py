"""The baselines' figures on the first fold of the CodeWorkout slice, as a separate implementation measured them."""

import os
from pathlib import Path

import polars as pl
import pytest

from okt_core.evaluation.evaluate import evaluate, headlines
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.reading import read_log
from okt_core.logs.settings import LogSettings
from tests.evaluation.made_up import predictions_of


@pytest.mark.skipif("OKT_CODEWORKOUT" not in os.environ, reason="OKT_CODEWORKOUT must name the slice's folder")
def test_the_baselines_are_at_full_strength(tmp_path):
    folder = Path(os.environ["OKT_CODEWORKOUT"])
    log = read_log(LogSettings(path=folder, prompts=folder / "prompts.csv"))
    sides = pl.read_csv(folder / "splits/fold0.csv", new_columns=["student_id", "split"])
    rows = log.submissions.join(sides, on="student_id", maintain_order="left").with_columns(parsed=True)
    test, training = rows.filter(split="test"), rows.filter(split="train")

    found = headlines(
        evaluate(predictions_of(test), test, training, log.problems, "java", EvaluationSettings(), tmp_path)
    )

    first = found["first_attempts"]["codebleu"]
    figures = first["majority"], first["neighbours"], found["resubmissions"]["codebleu"]["copy"]
    assert figures == pytest.approx((0.559, 0.614, 0.818), abs=0.003)
