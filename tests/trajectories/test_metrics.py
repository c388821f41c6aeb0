import polars as pl
import pytest

from okt_core.evaluation.settings import EvaluationSettings
from okt_core.trajectories.metrics import accuracy_by_length, choose, summarise

SETTINGS = EvaluationSettings(resamples=200)
COLUMNS = ["split", "length", "success", "path_score", "per_length", "all_lengths"]


def table(*rows):
    frame = pl.DataFrame(list(rows), COLUMNS, orient="row")
    return frame.with_columns(student_id=pl.int_range(pl.len()).cast(pl.String), chosen="per_length")


def test_the_choice_is_made_on_validation_students_alone():
    tested = [("test", 2, True, 0.5, 0.1, 0.9)] * 9
    assert choose(table(("validation", 2, False, 0.01, 0.2, 0.4), *tested)) == "per_length"
    assert choose(table(("validation", 2, True, 0.99, 0.2, 0.4), *tested)) == "all_lengths"
    assert choose(table(("test", 2, True, 0.5, 0.9, 0.1))) == "all_lengths"


def test_figures_are_of_labelled_test_rows_by_length_and_pooled():
    paper = [("test", 2, True, 0.6, 0.9, 0.5), ("test", 2, False, 0.7, 0.1, 0.5), ("test", 10, False, 0.2, 0.2, 0.5)]
    others = [("test", 1, True, 0.1, 0.1, 0.5), ("test", 11, True, 0.1, 0.1, 0.5)]
    ignored = [("train", 2, True, 0.0, 0.0, 0.0), ("test", 3, None, 0.0, 0.0, 0.0)]
    metrics = summarise(table(*paper, *others, *ignored), SETTINGS)
    assert {name: group["trajectories"] for name, group in metrics["pooled"].items()} == {"2_to_10": 3, "all": 5}
    pooled = metrics["pooled"]["2_to_10"]
    assert pooled["majority"]["value"] == pytest.approx(2 / 3)
    assert pooled["margins"]["path_score"]["accuracy"]["value"] == pytest.approx(1 / 3, abs=1e-6)
    assert pooled["margins"]["path_score"]["auc"]["value"] == 0.5
    assert metrics["by_length"]["10"]["models"]["per_length"]["auc"]["value"] is None
    assert accuracy_by_length(metrics).rows() == [(2, 0.5, 0.5, 1.0), (10, 1.0, 1.0, 1.0)]


def test_margins_are_paired():
    rows = [("test", 2, index % 2 == 0, index / 30, index / 30, 0.5) for index in range(30)]
    group = summarise(table(*rows), SETTINGS)["pooled"]["all"]
    assert group["models"]["chosen"]["accuracy"]["low"] < group["models"]["chosen"]["accuracy"]["high"]
    assert group["margins"]["path_score"]["accuracy"] == {"value": 0, "low": 0, "high": 0}


def test_the_figure_is_empty_where_no_trajectory_has_the_papers_lengths():
    figure = accuracy_by_length(summarise(table(("test", 1, True, 0.5, 0.5, 0.5)), SETTINGS))
    assert figure.write_csv() == "length,majority,path_score,per_length\n"
