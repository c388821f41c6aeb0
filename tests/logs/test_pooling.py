import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.logs.reading import from_frame, read_log
from okt_core.logs.settings import LogSettings

HEAD = "student,problem,time,score,code\n"


def write(folder, files):
    for name, rows in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(HEAD + rows)


def test_a_retake_is_not_a_resubmission(tmp_path):
    write(tmp_path, {"autumn/log.csv": "a,p,2024-10-01,1,x\n", "spring/log.csv": "a,p,2024-03-01,0,x\n"})
    for path in (tmp_path, [tmp_path / "autumn/log.csv", tmp_path / "spring"]):
        rows = read_log(LogSettings(path=path)).submissions
        assert rows.select("step", "cohort", "attempt").rows() == [(0, "spring/log", 1), (1, "autumn/log", 1)]


def test_a_later_copy_of_an_export_regrades_it_and_repeats_nothing(tmp_path):
    first = "a,p,2024-03-01,0,x\na,p,2024-03-02,0,y\n"
    write(tmp_path, {"night1.csv": first, "night2.csv": first.replace("0,y", "1,y") + "a,p,2024-03-03,1,z\n"})
    log = read_log(LogSettings(path=tmp_path))
    assert log.submissions.select("attempt", "score", "code").rows() == [(1, 0, "x"), (2, 1, "y"), (3, 1, "z")]
    assert log.set_aside["reason"].to_list() == ["duplicate", "regraded later"]


def test_dated_instalments_are_one_cohort(tmp_path):
    write(tmp_path, {"cs1-2024-03-01.csv": "a,p,2024-03-01,0,x\n", "cs1-2024-03-02.csv": "a,p,2024-03-02,1,y\n"})
    assert read_log(LogSettings(path=tmp_path)).submissions["attempt"].to_list() == [1, 2]


def test_the_simulated_course_is_not_pooled_with_a_real_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    write(tmp_path / "data", {"raw/log.csv": "a,p,2024-03-01,0,x\n", "raw/simulated/log.csv": "b,p,2024-03-01,0,x\n"})
    assert read_log(LogSettings(path="data/raw")).submissions["student_id"].to_list() == ["a"]


def test_an_order_that_restarts_in_each_cohort_keeps_cohorts_whole():
    frame = pl.DataFrame({"student": "a", "problem": "p", "term": list("yyxx"), "order": [1, 2, 1, 2]})
    rows = from_frame(frame.with_columns(score=0, code=pl.lit(""))).submissions
    assert rows.select("cohort", "attempt").rows() == [("y", 1), ("y", 2), ("x", 1), ("x", 2)]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.permutations(range(12)))
def test_the_order_of_the_file_does_not_matter_and_a_log_reads_back_as_itself(shuffled):
    def log(numbers):
        rows = [(f"s{n % 2}", f"p{n % 3}", f"2024-03-{n + 1:02}", n / 11, f"x{n % 5}") for n in numbers]
        return from_frame(pl.DataFrame(rows, schema=HEAD.strip().split(","), orient="row")).submissions

    assert log(shuffled).equals(log(range(12)))
    assert from_frame(log(shuffled)).submissions.equals(log(range(12)))


def test_the_browsers_second_download_regrades_the_first(tmp_path):
    write(tmp_path, {"export.csv": "a,p,2024-03-01,0,x\n", "export (1).csv": "a,p,2024-03-01,1,x\n"})
    assert read_log(tmp_path).submissions["score"].to_list() == [1]


def test_a_night_without_submissions_does_not_stop_the_run(tmp_path):
    write(tmp_path, {"night1.csv": "a,p,2024-03-01,0,x\n", "night2.csv": ""})
    assert read_log(tmp_path).submissions.height == 1


def test_exports_that_overlap_repeat_nothing_whatever_their_cohorts(tmp_path):
    one, other = ("".join(f"{student},p,2024-03-01,0,x\n" for student in section) for section in ("ab", "cd"))
    write(tmp_path, {"monday.csv": one, "tuesday.csv": other, "whole.csv": one + other})
    assert read_log(tmp_path).submissions["student_id"].to_list() == ["a", "b", "c", "d"]


@pytest.mark.parametrize("problems", ["pp", "pq"])
def test_an_order_that_restarts_in_each_file_keeps_files_whole_and_by_number(tmp_path, problems):
    for week, problem in zip((9, 10), problems, strict=True):
        rows = "".join(f"a,{problem},{order},0,{week}.{order}\n" for order in (1, 2))
        (tmp_path / f"week{week}.csv").write_text(HEAD.replace("time", "order") + rows)
    assert read_log(tmp_path).submissions["code"].to_list() == ["9.1", "9.2", "10.1", "10.2"]


@pytest.mark.parametrize("path", ["{term}/{student}.csv", "{term}-{student}/log.csv"])
def test_a_file_for_each_student_names_no_cohort_after_them(tmp_path, path):
    terms = {"ann": "spring", "bob": "spring", "cat": "autumn", "dan": "autumn"}
    for student, term in terms.items():
        rows = "".join(f"{student},{problem},2024-03-01,0,x\n" for problem in "pq")
        write(tmp_path, {path.format(term=term, student=student): rows})
    expected = {"spring", "autumn"} if path.endswith("{student}.csv") else {"all"}
    assert set(read_log(tmp_path).submissions["cohort"]) == expected


@pytest.mark.parametrize(
    "codes",
    ["abcde", "edcba", "badce", "acebd"],
    ids=["oldest first", "newest first", "by problem, then newest first", "by attempt"],
)
def test_a_log_with_attempts_and_no_times_keeps_the_order_of_its_problems(tmp_path, codes):
    rows = {"a": "q1,1", "b": "q1,2", "c": "q2,1", "d": "q2,2", "e": "q10,1"}
    lines = [f"s,{rows[code]},0,{code}\n" for code in codes]
    (tmp_path / "log.csv").write_text("student,problem,attempt,score,code\n" + "".join(lines))
    assert read_log(tmp_path / "log.csv").submissions["code"].to_list() == list("abcde")
