import numpy as np
import polars as pl
import pytest

from okt_core.evaluation.evaluate import evaluate
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.schema import SET_ASIDE, Log
from okt_core.predictor.schema import FORECASTS
from okt_core.report.page import Results
from tests.evaluation.made_up import predictions_of, problems_of, rows_of


@pytest.fixture(scope="session")
def markup():
    """Stands in every id, prompt, concept, test and program. Read as HTML anywhere, it makes an element."""
    return """"'></script></template></pre><b class=broke>{{7*7}}</b><a href="x">&amp;<!--"""


@pytest.fixture(scope="session")
def results(markup, tmp_path_factory):
    """Three students. bea is stuck on the first problem, ann has one to go, and cal has finished."""
    first, second = f"first{markup}", "second"
    wrong, right = (f"int secret(int a) {{\n  return a {sign} 0;\n}} {markup}" for sign in ("<", "<="))
    rows = rows_of(
        *[(f"ann{markup}", first, wrong, 0.5, "pf"), (f"ann{markup}", first, right, 1, "pp")],
        *[("bea-0042", first, wrong, 0.5, "pf")] * 3,
        *[("cal-0043", first, right, 1, "pp"), ("cal-0043", second, right, 1)],
    )
    test_id = pl.element().struct.with_fields(pl.field("test_id") + markup)
    split = pl.when(pl.col("student_id") == "cal-0043").then(pl.lit("train")).otherwise(pl.lit("test"))
    rows = rows.with_columns(pl.col("tests").list.eval(test_id), split=split)
    problems = problems_of(**{first: markup, second: ""}).with_columns(concepts=pl.Series([["If", markup], ["If"]]))
    test, out = rows.filter(split="test"), tmp_path_factory.mktemp("reports")
    metrics = evaluate(
        predictions_of(test), test, rows.filter(split="train"), problems, "java", EvaluationSettings(20), out
    )
    forecasts = predictions_of(test.group_by("student_id", maintain_order=True).last()).with_columns(
        problem_id=pl.Series([second, first]),
        attempt=pl.Series([1, 4]),
        p_stuck=pl.Series([0.1, 0.9]),
        candidates=pl.concat_list(pl.struct(code=pl.lit(right), probability=0.6)),
    )
    spots = np.random.default_rng(0).random((len(rows), 2))
    return Results(
        log=Log(rows.drop("split", "parsed"), problems, SET_ASIDE.to_frame()),
        sequences=rows,
        forecasts=forecasts.select(FORECASTS.names()),
        scores=pl.read_parquet(out / "scores.parquet"),
        metrics=metrics,
        histories={"Tracer": pl.DataFrame({"epoch": [1, 2], "train_loss": [0.7, 0.6], "validation_loss": None})},
        points=rows.with_columns(okt=spots, dkt=spots, dkt_code=spots).filter(problem_id=first),
        trajectories=None,
    )
