from dataclasses import replace

import polars as pl

from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.reading import read_log
from okt_core.logs.settings import LogSettings, SimulationSettings
from okt_core.logs.simulation.course import write_course
from okt_core.report import page as report_page
from okt_core.report import students, titles
from okt_core.trajectories.metrics import summarise
from tests.report.made_up import BEA
from tests.report.made_up import report_of as page


def test_the_class_level_version_holds_no_id_or_code(results):
    private = ["ann&#34;", BEA, report_page.anchor(BEA), "cal-0003", "secret(int", "<code>&lt;=", 'data-attempts="']
    full, shared = page(results), page(results, class_level=True)
    assert [text for text in private if text in full] == private
    assert [text for text in [*private, "ann\\"] if text in shared] == []
    assert "Wrong comparison in a return" in shared


def test_the_same_results_give_the_same_page(results):
    assert page(results) == page(results)


def test_only_the_simulated_course_is_called_simulated(results, tmp_path):
    write_course(tmp_path / "course", SimulationSettings(students=3, problems=2))
    simulated = replace(results, log=read_log(LogSettings(path=tmp_path / "course")))
    assert "Simulated course" in page(simulated)
    assert "Simulated course" not in page(results)


def test_every_metric_and_method_has_a_title(results):
    metrics = results.metrics["all"]["metrics"]
    assert set(metrics) == {*titles.CODE, *titles.OUTCOMES, *titles.DETAILS}
    assert {method for each in metrics.values() for method in each} == set(titles.METHODS)


def test_limits_keep_the_most_urgent_and_their_latest_attempts_and_say_so(results, monkeypatch):
    monkeypatch.setattr(students, "ATTEMPTS", 58)
    text = page(results, student_pages=1)
    assert text.count('id="page-student-') == 1
    for said in ("the 1 most urgent", "Attempt 60 ·", "2 earlier attempts"):
        assert said in text


def test_a_log_in_which_nobody_has_passed_still_gets_a_page(results):
    problems = results.log.problems.with_columns(pl.col("concepts").list.head(0))
    log = replace(results.log, submissions=results.log.submissions.filter(~pl.col("correct")), problems=problems)
    text = page(replace(results, log=log, forecasts=results.forecasts.clear(), points=results.points.clear()))
    assert "#concepts" not in text
    for said in ("too few submissions to map", "No classmate has passed this problem yet"):
        assert said in text


def test_a_template_string_is_set_as_code_whole():
    assert report_page.prose("change ``a`` to `b`.") == "change <code>`a`</code> to <code>b</code>."


def test_the_steps_of_a_brief_log_s_backtest_are_not_called_weeks(results):
    risk = {"chosen": 10, "model": 4, "failed_attempts": 3, "chance": 2.0}
    step = {"step": 1, "start": "2024-09-01T12:00:00", "submissions": 60, "students": 30} | risk
    text = page(
        replace(results, backtest=results.metrics["all"] | {"unit": "step", "most_at_risk": risk, "steps": [step]})
    )
    assert "Step 1" in text
    assert "Week of" not in text


def test_trajectory_results_are_shown_where_there_are_some(results):
    chances = dict.fromkeys(["path_score", "per_length", "chosen"], (0.8, 0.3))
    rows = pl.DataFrame({"student_id": ["a", "b"], "split": "test", "length": 2, "success": [True, False], **chances})
    about = {"source": "hoc4", "simulated": True, "chosen": "per_length"}
    text = page(replace(results, trajectories=about | summarise(rows, EvaluationSettings(10))))
    assert "Hour of Code (hoc4), simulated" in text
    assert "The trajectory model" not in page(results)
