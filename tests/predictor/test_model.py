import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from okt_core import layout, workers
from okt_core.errors import OktError
from okt_core.logs.reading import from_frame
from okt_core.logs.schema import Log
from okt_core.predictor import consensus
from okt_core.predictor.classroom import Classroom
from okt_core.predictor.cohort import evaluate_cohort
from okt_core.predictor.model import Predictor
from okt_core.predictor.networks import Networks
from okt_core.predictor.request import Request
from okt_core.predictor.schema import FORECASTS, PREDICTIONS
from okt_core.predictor.student import situations
from okt_core.syntax.lexer import lex, strip_comments


@pytest.fixture(scope="module")
def predictor(trained):
    return Predictor.load(trained / layout.MODEL)


@pytest.fixture(scope="module")
def log(trained):
    return Log.load(trained / layout.LIVE)


@pytest.fixture(scope="module")
def predictions(trained):
    return pl.read_parquet(trained / layout.PREDICTIONS)


def newcomer(problem, codes, prompt=None):
    frame = pl.DataFrame(
        {"student": "007", "problem": problem, "order": range(len(codes)), "score": 0.5, "code": codes}
    )
    return from_frame(frame, None if prompt is None else pl.DataFrame({"problem": [problem], "prompt": [prompt]}))


def test_every_test_submission_is_predicted_even_the_first_and_the_broken(trained, predictions):
    tested = pl.read_parquet(trained / layout.SEQUENCES).filter(split="test")
    assert predictions.schema == PREDICTIONS
    assert predictions.select("student_id", "step", "actual_code").rows() == tested["student_id", "step", "code"].rows()
    assert predictions["step"].min() == 0 and not predictions["parsed"].all()
    assert predictions.null_count().sum_horizontal().item() == 0


def test_candidates_are_distinct_and_chances_are_coherent(predictions):
    for row in predictions.iter_rows(named=True):
        codes, chances = zip(*(each.values() for each in row["candidates"]), strict=True)
        assert codes[0] == row["predicted_code"]
        assert len({tuple(lex(code, "java").tokens) for code in codes}) == len(codes) == 5
        assert sum(chances) == pytest.approx(1) and list(chances) == sorted(chances, reverse=True)
        failures = [row["p_stuck"], *(risk["p_fail"] for risk in row["test_risks"])]
        assert len(failures) > 1 and all(0 <= chance <= 1 - row["p_correct"] for chance in failures)


def test_the_next_submission_is_forecast_as_it_is_later_predicted(predictor, log, predictions):
    for row in predictions.filter(pl.col("step").is_in([1, 4])).iter_slices(1):
        before = log.submissions.filter(pl.col("step") < row["step"].item())
        forecast = predictor.predict_next(
            Log(before, log.problems, log.set_aside), row["student_id"].item(), row["problem_id"].item()
        )
        assert_frame_equal(forecast, row.select(*FORECASTS), abs_tol=1e-5)


def test_every_student_gets_one_forecast(predictor, log):
    forecasts = predictor.predict_next(log, top=2)
    lengths = log.submissions.group_by("student_id", maintain_order=True).len()
    assert forecasts["student_id", "step"].rows() == lengths.rows()
    assert set(forecasts["candidates"].list.len()) == {2}


def test_workers_predict_what_one_process_does(leaning_model, log, monkeypatch):
    predictor = leaning_model("consensus")
    alone = predictor.predict_next(log)
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    monkeypatch.setattr(consensus, "ROWS_A_PART", 1)
    monkeypatch.setattr(consensus, "propose", None)  # so that this process cannot do the work
    assert_frame_equal(predictor.predict_next(log), alone, abs_tol=1e-5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1, max_size=8), st.integers(1, 6))
def test_a_requests_parts_hold_each_wanted_row_once_and_whole_students(histories, size):
    cells = [(student, step, wanted) for student, each in enumerate(histories) for step, wanted in enumerate(each)]
    rows = pl.DataFrame(cells, ["student_id", "step", "wanted"], orient="row")
    request = Request(rows, rows.clear(), np.flatnonzero(rows["wanted"]), Networks(layout.MODEL), 0, {})
    parts = list(request.parts(size))
    assert [row for part in parts for row in part.rows[part.at].rows()] == rows.filter("wanted").rows()
    assert all(part.rows["step"][0] == 0 for part in parts)


def test_the_work_for_a_student_does_not_grow_with_the_size_of_the_class(predictor, log):
    prompts, history = predictor.classroom.prompts, predictor.histories(log.submissions.head(3))

    def kinship(answers):
        *_, situation = situations(Classroom(answers, prompts, "java"), history, prompts)
        return [*situation.attempts, *(each.attempts[0] for each in situation.exercises)][0].kinship

    among_thousands = predictor.answers.with_columns(pl.col("classmate") * 1000)
    np.testing.assert_array_equal(kinship(among_thousands), kinship(predictor.answers))


def test_a_model_that_gives_the_generator_no_share_never_loads_it(trained):
    script = f"""
import sys
from pathlib import Path
from okt_core.logs.schema import Log
from okt_core.predictor.forecaster import Tuning
from okt_core.predictor.model import Predictor
predictor = Predictor(Path({str(trained / layout.MODEL)!r}))
for forecaster in predictor.method.forecasters.values():
    forecaster.tuning = Tuning(tracer_share=0.3)
print(len(predictor.predict_next(Log.load(Path({str(trained / layout.LIVE)!r})))), "transformers" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["20", "False"]


def test_a_training_student_is_not_their_own_classmate(predictor, log, trained):
    rows = pl.read_parquet(trained / layout.SEQUENCES)
    again = rows.filter(pl.col("student_id").is_last_distinct()).with_columns(pl.col("step", "attempt") + 1)
    rows = pl.concat([rows, again]).sort("student_id", "step")
    request = predictor.request(rows, log.problems, rows["student_id"].is_last_distinct())
    assert set(request.classmates) == set(rows.filter(split="train")["student_id"])
    assert len(set(request.classmates.values())) == len(request.classmates)
    for at, situation, _ in predictor.method.walk(request):
        assert situation.others.all() == (rows["split"][at] != "train")


def test_an_unseen_problem_is_predicted_from_the_students_own_attempt(predictor):
    code = "public String greet(String who)\n{\n    // mine\n    return who.trim() + who.length();\n}"
    forecast = predictor.predict_next(newcomer("greeting", [code])).row(0, named=True)
    assert (forecast["student_id"], forecast["attempt"], forecast["seen_problem"]) == ("007", 2, False)
    assert code in [candidate["code"] for candidate in forecast["candidates"]]
    assert forecast["test_risks"] == []


def test_a_known_id_with_another_courses_prompt_is_unseen(predictor):
    problem, prompt = predictor.problems["problem_id", "prompt"].row(0)
    logs = [newcomer(problem, ["int f() { return 1; }"], text) for text in (None, prompt + " Thanks.", "Sort a list.")]
    forecasts = pl.concat(map(predictor.predict_next, logs))
    assert forecasts["problem_id", "seen_problem"].rows() == [(problem, True), (problem, True), (problem, False)]


@pytest.mark.parametrize("code", ["", "}}} \x00 é '", "x" * 40_000, "int f() { return " + "1 + " * 9000 + "1; }"])
def test_any_text_can_stand_in_a_history(predictor, code):
    forecast = predictor.predict_next(newcomer(predictor.problems["problem_id"][0], ["int f() {}", code]))
    assert 0 < forecast["p_correct"].item() < 1


def test_states_come_before_each_submission(predictor, log, trained):
    states = predictor.states(log)
    assert_frame_equal(states, pl.read_parquet(trained / layout.STATES).drop("split"), abs_tol=1e-5)
    starts = states.filter(step=0, problem_id=states["problem_id"][0])["state"].to_numpy()
    assert len(starts) > 1 and np.allclose(starts, starts[0], atol=1e-6)


@pytest.mark.parametrize("asked", [{"student": "nobody"}, {"problem": "nothing"}])
def test_asking_for_what_is_not_there_names_it(predictor, log, asked):
    with pytest.raises(OktError, match=next(iter(asked.values()))):
        predictor.predict_next(log, **asked)


def test_the_folder_holds_no_ids_comments_or_pickles(trained, predictor, log):
    files = [file for file in (trained / layout.MODEL).rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".parquet", ".safetensors", ".csv"}
    text = "".join(
        pl.read_parquet(file).write_json() if file.suffix == ".parquet" else file.read_text("latin-1") for file in files
    )
    assert not [student for student in set(log.submissions["student_id"]) if student in text]
    assert all(strip_comments(code, "java") == code for code in predictor.answers["code"])


def test_a_newer_or_damaged_or_absent_model_is_refused(trained, tmp_path):
    with pytest.raises(OktError, match="not a model folder"):
        Predictor.load(tmp_path)
    folder = shutil.copytree(trained / layout.MODEL, tmp_path / "model")
    for file in ("joint/knowledge/weights.safetensors", "forecasters/config.json", "answers.parquet"):
        (folder / file).write_text("cut short")
        with pytest.raises(OktError, match="damaged"):
            Predictor.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(OktError, match=r"format 2.*Upgrade"):
        Predictor.load(folder)


def test_a_cohort_is_scored_without_the_students_that_the_model_knows(trained, log, predictions, tmp_path):
    metrics = evaluate_cohort(trained / layout.MODEL, log, tmp_path)
    assert (metrics["students"], metrics["left_out_students"]) == (3, 17)
    assert_frame_equal(pl.read_parquet(tmp_path / "predictions.parquet"), predictions, abs_tol=1e-4)

    known = Log(log.submissions.join(predictions, on="student_id", how="anti"), log.problems, log.set_aside)
    with pytest.raises(OktError, match="trained on all 17"):
        evaluate_cohort(trained / layout.MODEL, known, tmp_path)
