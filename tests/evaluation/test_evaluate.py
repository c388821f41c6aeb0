import math

import polars as pl
import pytest

from okt_core import layout
from okt_core.errors import OktError
from okt_core.evaluation.evaluate import evaluate
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.files import read_json, write_json, write_table
from okt_core.logs.schema import SET_ASIDE, Log
from okt_core.stages import evaluate as stage
from tests.evaluation.made_up import predictions_of, problems_of, rows_of
from tests.manual import shown

SETTINGS = EvaluationSettings(resamples=50)
PROBLEMS = problems_of(a="compare", **{"=b": "add"})
PROGRAM = "boolean f ( int a ) {{ int b = a ; return b {} 0 ; }}"
LESS, MOST, MORE = (PROGRAM.format(sign) for sign in ("<", "<=", ">"))
TRAINING = rows_of(("t", "a", LESS, 0.5, "pf"), ("t", "a", MOST, 1, "pp"), ("u", "a", LESS, 0.5, "pf"))
ROWS = rows_of(
    *[("r", "a", LESS, 0.5, "pf"), ("r", "a", MOST, 1, "pp"), ("r", "=b", MORE, 1)],
    *[("s", "a", code, 0, "ff") for code in (MORE, LESS, "boolean f (")],
).with_columns(parsed=pl.col("code").str.ends_with("}"))


def run(out, rows=ROWS, **changed):
    return evaluate(predictions_of(rows, **changed), rows, TRAINING, PROBLEMS, "java", SETTINGS, out)


def values(group, method):
    return {metric: each[method]["value"] for metric, each in group["metrics"].items() if method in each}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture(scope="module")
def perfect(out):
    return run(out)


def test_a_perfect_model_gets_every_best_figure_and_an_empty_one_gets_0(perfect):
    model, empty = (values(perfect["all"], method) for method in ("model", "student_hidden"))
    for metric in ("codebleu", "codebleu_lexed", "similarity", "similarity_failing", "exact_match", "length_ratio"):
        assert (model[metric], empty[metric]) == (1, 0)
    assert {
        model[metric] for metric in ("auc", "test_failure_auc", "stuck_auc", "change_precision", "change_recall")
    } == {1}
    assert (model["brier"], empty["brier"], empty["auc"]) == (0, 0.25, 0.5)
    assert (model["loss_per_token"], model["bits_per_byte"]) == pytest.approx((2, 0.5 / math.log(2)))


def test_the_risk_baselines_use_attempts_so_far_and_training_failure_rates(perfect):
    assert values(perfect["all"], "attempts") == {"stuck_auc": pytest.approx(1 / 3, abs=1e-6)}
    assert values(perfect["all"], "failure_rate") == {"test_failure_auc": pytest.approx(13 / 21, abs=1e-6)}


def test_copying_predicts_no_change(perfect):
    copy = values(perfect["resubmissions"], "copy")
    assert (copy["change_precision"], copy["change_recall"], copy["exact_match"]) == (0, 0, 0)
    assert copy["similarity"] > 0.9


def test_dist_counts_within_each_program_and_over_all(perfect):
    words = LESS.split()
    majority = values(perfect["first_attempts"], "majority")
    assert majority["dist_1"] == pytest.approx(len(set(words)) / len(words), abs=1e-6)
    assert majority["dist_1_corpus"] == pytest.approx(majority["dist_1"] / 3, abs=1e-6)


def test_gains_are_over_the_best_baseline_in_each_metrics_own_direction(perfect):
    group = perfect["all"]
    for metric, best in (("similarity", max), ("brier", min)):
        figures = {name: each["value"] for name, each in group["metrics"][metric].items()}
        baseline = best(figures[name] for name in figures.keys() - {"model", "student_hidden", "best_of_5", "tracer"})
        assert figures[group["gains"][metric]["baseline"]] == baseline
        assert group["gains"][metric]["value"] == pytest.approx(figures["model"] - baseline, abs=2e-6)
    assert "length_ratio" not in group["gains"]


def test_an_unparsed_row_counts_for_correctness_only(tmp_path):
    wrong = {
        "predicted_code": pl.when("parsed").then("code").otherwise(pl.lit("")),
        "p_correct": pl.col("correct") | ~pl.col("parsed"),
    }
    group = run(tmp_path, **wrong, cut=pl.col("attempt") == 2)["all"]
    assert group["counts"] == {"submissions": 6, "students": 2, "parsed": 5, "correct": 2, "cut": 2}
    assert values(group, "model")["codebleu"] == 1
    assert values(group, "model")["accuracy"] == pytest.approx(5 / 6, abs=1e-6)


def test_best_of_5_looks_at_five_programs_and_unseen_problems_stand_apart(tmp_path):
    codes = [pl.lit(f"x{n}") for n in range(4)] + [
        pl.when(pl.col("problem_id") == "a").then("code").otherwise(pl.lit("y")),
        pl.col("code"),
    ]
    candidates = pl.concat_list(pl.struct(code=code, probability=0.1) for code in codes)
    metrics = run(tmp_path, predicted_code=codes[0], candidates=candidates, seen_problem=pl.col("problem_id") == "a")
    assert values(metrics["seen_problems"], "best_of_5")["exact_match"] == 1
    assert values(metrics["unseen_problems"], "best_of_5")["exact_match"] == 0


def test_pooled_folds_equal_one_run_on_all_their_students(perfect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for student in "rs":
        run(tmp_path / f"fold{student}" / layout.REPORTS, ROWS.filter(student_id=student))
    exec(shown("evaluation", "pool_folds", {"EvaluationSettings()": "settings"}), names := {"settings": SETTINGS})
    assert names["pooled"] == perfect


def test_what_is_undefined_is_null(tmp_path):
    run(tmp_path, ROWS.tail(1).with_columns(attempt=1, tests=pl.lit(None, ROWS.schema["tests"])))
    headlines = read_json(tmp_path / "metrics.json")
    assert headlines["all"]["auc"]["model"] is headlines["resubmissions"]["codebleu"]["copy"] is None
    with pytest.raises(OktError, match="no predicted submissions"):
        run(tmp_path, ROWS.clear())


def test_another_cohort_may_lack_training_problems_and_its_folder_keeps_other_files(tmp_path):
    write_json("mine", tmp_path / "plots/mine.json")
    rows = ROWS.filter(problem_id="=b")
    metrics = evaluate(predictions_of(rows), rows, TRAINING, PROBLEMS.tail(1), "java", SETTINGS, tmp_path)
    assert values(metrics["all"], "majority")["similarity"] > 0.9
    assert read_json(tmp_path / "plots/mine.json") == "mine"


def test_the_plots(perfect, out):
    roc, bins, problems = (pl.read_csv(out / f"plots/{name}.csv") for name in ("roc", "calibration", "by_problem"))
    assert roc["false_positive_rate", "true_positive_rate"].rows() == [(0, 0), (0, 1), (1, 1)]
    assert bins["predicted", "observed"].rows() == [(0, 0), (1, 1)]
    assert problems["problem_id", "codebleu"].rows() == [("'=b", 1), ("a", 1)]


def test_the_stage_writes_the_same_bytes_again(perfect, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sequences = pl.concat([ROWS.with_columns(split=pl.lit("test")), TRAINING.with_columns(split=pl.lit("train"))])
    write_table(sequences, layout.SEQUENCES)
    write_table(predictions_of(ROWS), layout.PREDICTIONS)
    Log(sequences, PROBLEMS, SET_ASIDE.to_frame()).save(layout.SNAPSHOT)

    assert stage.run("java", SETTINGS)["codebleu"] == 1
    for path in out.rglob("*.*"):
        assert (layout.REPORTS / path.relative_to(out)).read_bytes() == path.read_bytes(), path.name


def test_attempts_that_the_split_drops_still_say_who_was_stuck(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    firsts = ROWS.filter(attempt=1)
    sequences = pl.concat([TRAINING.with_columns(split=pl.lit("train")), firsts.with_columns(split=pl.lit("test"))])
    write_table(sequences, layout.SEQUENCES)
    write_table(predictions_of(firsts), layout.PREDICTIONS)
    Log(pl.concat([ROWS, TRAINING]), PROBLEMS, SET_ASIDE.to_frame()).save(layout.SNAPSHOT)
    stage.run("java", SETTINGS)
    assert pl.read_parquet(layout.SCORES)["stuck"].to_list() == [False, False, True]
