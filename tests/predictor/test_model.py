import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from okt_core import layout, workers
from okt_core.errors import OktError
from okt_core.evaluation.code_baselines import predict_code
from okt_core.evaluation.cohort import evaluate_cohort
from okt_core.files import read_json, write_json
from okt_core.logs.reading import from_frame
from okt_core.logs.schema import Log
from okt_core.predictor import forecasting
from okt_core.predictor.forecasting import by_students
from okt_core.predictor.model import Predictor
from okt_core.predictor.retrieval.situations import situations
from okt_core.predictor.schema import FORECASTS, PREDICTIONS
from okt_core.syntax.lexer import lex, strip_comments
from tests.scoring import corpus_codebleu
from tests.tiny import run_pipeline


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
        assert 0 < sum(chances) <= 1 + 1e-6 and list(chances) == sorted(chances, reverse=True)
        failures = [row["p_stuck"], *(risk["p_fail"] for risk in row["test_risks"])]
        assert len(failures) > 1 and all(0 <= chance <= 1 - row["p_correct"] for chance in failures)


def test_the_next_submission_is_forecast_as_it_is_later_predicted(predictor, log, predictions):
    for row in predictions.filter(pl.col("step").is_in([1, 4])).iter_slices(1):
        before = log.submissions.filter(pl.col("step") < row["step"].item(), student_id=row["student_id"].item())
        forecast = predictor.predict_next(replace(log, submissions=before), problem=row["problem_id"].item())
        # The student's own answers join the index, which moves what counts as a typical answer a little.
        assert_frame_equal(
            forecast.select("step", "attempt", "p_correct"), row.select("step", "attempt", "p_correct"), abs_tol=0.05
        )


def test_every_student_gets_one_forecast(predictor, log):
    forecasts = predictor.predict_next(log, top=2)
    lengths = log.submissions.group_by("student_id", maintain_order=True).len()
    assert forecasts["student_id", "step"].rows() == lengths.rows()
    assert set(forecasts["candidates"].list.len()) == {2}
    assert forecasts.schema == FORECASTS
    assert forecasts["last_seen"].equals(log.submissions.unique("student_id", keep="last", maintain_order=True)["time"])


def test_a_candidates_probability_does_not_depend_on_how_many_are_asked_for(predictor, log):
    few, many = (predictor.predict_next(log, top=top)["candidates"] for top in (2, 7))
    assert few.to_list() == many.list.head(2).to_list()


def test_workers_predict_what_one_process_does(leaning_model, log, monkeypatch):
    predictor = leaning_model("retrieval")
    alone = predictor.predict_next(log)
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    monkeypatch.setattr(forecasting, "ROWS_A_PART", 1)
    monkeypatch.setattr(forecasting, "propose", None)  # so that this process cannot do the work
    assert_frame_equal(predictor.predict_next(log), alone, abs_tol=1e-5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1, max_size=8), st.integers(1, 6))
def test_a_requests_parts_hold_each_wanted_row_once_and_whole_students(histories, size):
    cells = [(student, step, wanted) for student, each in enumerate(histories) for step, wanted in enumerate(each)]
    rows = pl.DataFrame(cells, ["student_id", "step", "wanted"], orient="row")
    parts = list(by_students(rows, np.flatnonzero(rows["wanted"]), size))
    assert [row for part, at in parts for row in part[at].rows()] == rows.filter("wanted").rows()
    assert all(part["step"][0] == 0 for part, _ in parts)


def test_the_index_does_not_grow_with_the_size_of_the_class(trained, log):
    predictor = Predictor(trained / layout.MODEL)
    predictor.manifest = replace(predictor.manifest, predictor=replace(predictor.manifest.predictor, pool_size=5))
    assert predictor.predict_next(log, top=1)["classmates"].max() == 5


def test_a_model_that_gives_the_generator_no_share_never_loads_it(trained):
    script = f"""
import sys
from dataclasses import replace
from pathlib import Path
from okt_core.logs.schema import Log
from okt_core.predictor.fitted import Tuning
from okt_core.predictor.model import Predictor
predictor = Predictor(Path({str(trained / layout.MODEL)!r}))
predictor.fitted.tuning.update(first=Tuning(), edit=Tuning())
print(len(predictor.predict_next(Log.load(Path({str(trained / layout.LIVE)!r})))), "transformers" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["20", "False"]


def test_a_training_student_is_not_their_own_classmate(predictor, log, trained):
    rows = pl.read_parquet(trained / layout.SEQUENCES)
    request = predictor.request(rows, log.problems, rows["student_id"].is_last_distinct() & (rows["step"] > 3))
    assert len(request.at) > 5
    for situation in situations(request.index, request.rows, request.at):
        assert situation.others.all() == (situation.row["split"] != "train")


@pytest.fixture(scope="module")
def new_problem(log):
    """Ten classmates' answers to a problem that training never saw, and a student who has yet to come to it."""
    code = "public String greet(String who)\n{{\n    // by student {0}\n    return who.trim() + {0};\n}}"
    rows = [(f"s{at}", "greeting", 0, at % 5 == 0, code.format(at % 3)) for at in range(10)]
    rows.append(("late", log.problems["problem_id"][0], 0, True, log.submissions["code"][0]))
    return from_frame(pl.DataFrame(rows, ["student", "problem", "order", "correct", "code"], orient="row"))


def test_a_new_problem_is_learned_from_the_log_in_front_of_the_model(predictor, new_problem):
    forecast = predictor.predict_next(new_problem, "late", "greeting").row(0, named=True)
    assert (forecast["classmates"], forecast["seen_problem"]) == (10, False)
    assert "who.trim()" in forecast["predicted_code"] and "student" not in str(forecast["candidates"])

    easy = replace(new_problem, submissions=new_problem.submissions.with_columns(correct=True, score=1.0))
    assert predictor.predict_next(easy, "late", "greeting")["p_correct"].item() > forecast["p_correct"] + 0.05


def test_with_no_classmates_answer_no_program_is_predicted(predictor, new_problem):
    alone = replace(new_problem, submissions=new_problem.submissions.filter(student_id="late"))
    forecast = predictor.predict_next(alone, problem="greeting")
    assert forecast["classmates", "predicted_code", "candidates", "p_silent"].row(0) == (0, None, [], None)


def test_chances_read_only_the_students_rows_before_each_step(predictor, log):
    student, problem = log.submissions["student_id", "problem_id"].row(-1)
    wanted = pl.DataFrame({"student_id": student, "step": [3, 0, 2, 1000], "problem_id": problem})
    later = (pl.col("student_id") == student) & (pl.col("step") >= 2)
    flipped = log.submissions.with_columns(correct=pl.col("correct") ^ later)
    before, after = (predictor.chances(each, wanted) for each in (log, replace(log, submissions=flipped)))
    assert (before == after).to_list() == [False, True, True, False]


def test_a_simulated_class_is_as_varied_as_the_real_one_and_follows_its_seed(predictor):
    problem = predictor.problems["problem_id"][1]
    real = predictor.answers.filter(problem_id=problem, attempt=1)["code"]
    made = predictor.simulate(problem, len(real))
    distinct = [len({tuple(lex(code, "java").tokens) for code in side}) for side in (made["code"], real)]
    assert distinct[0] == distinct[1] and made["spliced"].any()
    assert made.equals(predictor.simulate(problem, len(real))) and not made.equals(
        predictor.simulate(problem, len(real), seed=1)
    )
    assert len(predictor.simulate(problem, 100)) == 100
    with pytest.raises(OktError, match="no-such"):
        predictor.simulate("no-such", 3)


def test_an_unseen_problem_is_predicted_from_the_students_own_attempt(predictor):
    code = "public String greet(String who)\n{\n    // mine\n    return who.trim() + who.length();\n}"
    forecast = predictor.predict_next(newcomer("greeting", [code])).row(0, named=True)
    assert (forecast["student_id"], forecast["attempt"], forecast["seen_problem"]) == ("007", 2, False)
    assert code in [candidate["code"] for candidate in forecast["candidates"]]
    assert forecast["test_risks"] == []


def test_a_known_id_is_trusted_only_if_its_prompt_or_else_its_answers_agree(predictor):
    problem, prompt = predictor.problems["problem_id", "prompt"].row(0)
    ours, theirs = predictor.answers.filter(problem_id=problem)["code"][0], "void draw(Tree t) { t.paint(); }"
    cases = [(ours, None), (theirs, None), (theirs, prompt + " Thanks."), (ours, "Sort a list.")]
    forecasts = pl.concat(predictor.predict_next(newcomer(problem, [code], text)) for code, text in cases)
    assert forecasts["seen_problem"].to_list() == [True, False, True, False]
    assert set(forecasts["problem_id"]) == {problem}


def test_a_problem_is_known_under_an_id_that_has_gained_its_assignment(predictor):
    problem = predictor.problems["problem_id"][0]
    codes = predictor.answers.filter(problem_id=problem)["code"][0], "void draw(Tree t) { t.paint(); }"
    assert [predictor.predict_next(newcomer(f"hw1/{problem}", [code]))["seen_problem"][0] for code in codes] == [1, 0]


def test_programs_are_embedded_as_in_training(predictor, log):
    vectors = predictor.embed(log.submissions["code"].gather([0, -1, 0]))
    assert len(vectors) == 3 and np.allclose(vectors[0], vectors[2]) and not np.allclose(vectors[0], vectors[1])
    with pytest.raises(OktError, match="list"):
        predictor.embed("int f() { return 1; }")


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


def test_the_folder_does_not_depend_on_who_the_students_are(trained, tmp_path):
    """So nothing in it can confirm a guess at an id."""
    workspace = shutil.copytree(trained, tmp_path / "renamed")
    for file in workspace / layout.SEQUENCES, workspace / layout.SNAPSHOT / "submissions.parquet":
        pl.read_parquet(file).with_columns(student_id="other-" + pl.col("student_id")).write_parquet(file)
    run_pipeline(workspace, stages=["fit_predictor"])
    for file in (trained / layout.MODEL).rglob("*.*"):
        assert (workspace / file.relative_to(trained)).read_bytes() == file.read_bytes(), file.name


def test_rankers_of_other_features_are_fitted_again_from_the_folder_which_stays_as_it_is(predictor, log, tmp_path):
    predictor.save(tmp_path / "model")
    config = tmp_path / "model/fitted/config.json"
    stale = read_json(config)
    stale["features"][0] = stale["inputs"]["first.answers"][0] = "answers.retired"
    write_json(stale, config)
    assert_frame_equal(Predictor.load(tmp_path / "model").predict_next(log), predictor.predict_next(log), abs_tol=1e-5)
    assert read_json(config) == stale


def test_saving_replaces_a_model_but_nothing_else(predictor, tmp_path):
    predictor.save(tmp_path / "model")
    Predictor.load(tmp_path / "model").save(tmp_path / "model")
    assert Predictor.load(tmp_path / "model").answers.equals(predictor.answers)
    with pytest.raises(OktError, match="not a model folder"):
        predictor.save(tmp_path)


def test_the_predictor_beats_the_majority_answer_on_a_simulated_course(trained, predictor, tmp_path):
    course = {"simulate": [{"students": 50, "problems": 4, "seed": 1}]}
    log = Log.load(run_pipeline(tmp_path, course, ["simulate", "ingest"]) / layout.LIVE)
    rows, training = predictor.histories(log.submissions), pl.read_parquet(trained / layout.SEQUENCES)
    firsts = rows.filter(attempt=1)
    predicted = predictor.predict(rows, log.problems, rows["attempt"] == 1, top=1)["predicted_code"]
    majority = predict_code(firsts, training.filter(split="train"), log.problems, "java", 300)["majority"]
    model, baseline = (corpus_codebleu(side, firsts["code"], "java") for side in (predicted, majority))
    assert model > baseline + 0.02


def test_a_newer_or_damaged_or_absent_model_is_refused(trained, tmp_path):
    with pytest.raises(OktError, match="not a model folder"):
        Predictor.load(tmp_path)
    folder = shutil.copytree(trained / layout.MODEL, tmp_path / "model")
    for file in ("joint/knowledge/weights.safetensors", "fitted/config.json", "answers.parquet"):
        (folder / file).write_text("cut short")
        with pytest.raises(OktError, match="damaged"):
            Predictor.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(OktError, match=r"format 3.*Upgrade"):
        Predictor.load(folder)


def test_a_cohort_is_scored_without_the_students_that_the_model_knows(predictor, log, predictions, tmp_path):
    metrics = evaluate_cohort(predictor, log, tmp_path)
    assert (metrics["students"], metrics["left_out_students"]) == (3, 17)
    assert_frame_equal(pl.read_parquet(tmp_path / "predictions.parquet"), predictions, abs_tol=1e-4)

    known = Log(log.submissions.join(predictions, on="student_id", how="anti"), log.problems, log.set_aside)
    with pytest.raises(OktError, match="trained on all 17"):
        evaluate_cohort(predictor, known, tmp_path)


def test_a_log_in_another_language_is_refused(predictor, tmp_path):
    python = newcomer("1", [f"def f(n):\n    return n // {n}\n" for n in range(12)])
    for use in predictor.predict_next, predictor.hints, lambda log: evaluate_cohort(predictor, log, tmp_path):
        with pytest.raises(OktError, match="trained on java, and this log's programs look like python"):
            use(python)
    assert len(predictor.predict_next(newcomer("1", [f"int f( {{ {n}" for n in range(12)]))) == 1
