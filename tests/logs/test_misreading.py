"""What could be read in two ways is settled by the log's content, or asked about."""

from datetime import date, datetime, time
from io import StringIO

import pandas as pd
import polars as pl
import pytest

from okt_core import layout
from okt_core.errors import OktError
from okt_core.logs.check import check_log, describe
from okt_core.logs.reading import read_log
from okt_core.logs.schema import Log
from okt_core.logs.settings import LogSettings
from okt_core.stages import ingest
from okt_core.syntax.inference import infer_language
from okt_core.syntax.settings import ParsingSettings
from tests.logs.files import write

HEAD = "student,problem,time,score,code\n"


def read(without="", settings=None, **columns):
    """Two submissions, with these columns added or replaced."""
    usual = {"student": ["a", "b"], "problem": "p", "order": [1, 2], "score": [0, 1], "code": ["f(0)", "f(1)"]}
    usual = {name: cells for name, cells in usual.items() if name != without}
    return read_log(pl.DataFrame(usual | columns), **settings or {}).submissions


@pytest.mark.parametrize(
    ("role", "columns", "column", "values"),
    [
        ("student", {"subject": "CS1", "email": ["x@y", "z@y"]}, "student_id", ["x@y", "z@y"]),
        ("student", {"username": ["", "z"], "email": ["x@y", "z@y"]}, "student_id", ["x@y", "z@y"]),
        ("code", {"program": "BSc Physics", "submission": ["x = 1", "x = 2"]}, "code", ["x = 1", "x = 2"]),
        ("code", {"code": "CS101", "answer": ["x = 1", "x = 2"]}, "code", ["x = 1", "x = 2"]),
        ("score", {"grade": ["F", "A"], "percent": [20, 100]}, "score", [0.2, 1]),
        ("", {"submitted": "yes", "date": "2024-03-04"}, "time", [datetime(2024, 3, 4)] * 2),
        ("score", {"status": "done", "result": ["Fail", "Pass"]}, "correct", [False, True]),
    ],
)
def test_content_decides_between_columns(role, columns, column, values):
    assert read(role, **columns)[column].to_list() == values


@pytest.mark.parametrize(
    ("role", "columns"),
    [
        ("code", {"solution": "x = 0", "answer": ["x = 1", "x = 2"]}),
        ("problem", {"exercise": "week 1", "task": ["t1", "t2"]}),
        ("score", {"grade": [9, 9], "points": [0, 5]}),
    ],
)
def test_where_content_cannot_decide_it_asks(role, columns):
    with pytest.raises(OktError, match=f"the {role} could be.*log.columns"):
        read(role, **columns)


@pytest.mark.parametrize(
    ("columns", "scores"),
    [
        ({"verdict": ["Wrong answer on test 3", "OK"]}, [0, 1]),
        ({"status": ["TIME_LIMIT_EXCEEDED", "AC"]}, [0, 1]),
        ({"score": ["Fail.", "Pass!"]}, [0, 1]),
        ({"passed": ["3/5", "5/5"]}, [0.6, 1]),
        ({"passed": ["3 of 5", "5 of 5"]}, [0.6, 1]),
        ({"passed": [1, 0], "total": 4}, [0.25, 0]),
        ({"score": [0.5, 1], "status": "ok"}, [0.5, 1]),
        ({"score": [0.5, None], "verdict": ["Wrong Answer", "Accepted"]}, [0.5, 1]),
        ({"percent": [0.5, 1]}, [0.5, 1]),  # as a spreadsheet stores 50% and 100%
        ({"score": [0.5, 1], "points": [2.5, 5], "max points": 5}, [0.5, 1]),
    ],
)
def test_verdicts_and_counts(columns, scores):
    rows = read("score", **columns)
    assert rows.select("score", "correct").rows() == [(score, score == 1) for score in scores]


def test_a_verdict_outranks_a_score_with_a_penalty():
    assert read(score=[0.0, 0.9], verdict=["Wrong Answer", "Accepted"])["correct"].to_list() == [False, True]


@pytest.mark.parametrize(("name", "save"), [("log.xlsx", "write_excel"), ("log.csv", "write_csv")])
def test_a_date_and_a_time_of_day_are_joined(tmp_path, name, save):
    cells = {"student": "a", "problem": "p", "score": 0, "code": "x", "date": date(2024, 3, 4)}
    getattr(pl.DataFrame(cells | {"time": [time(11), time(9, 15)]}), save)(tmp_path / name)
    assert read_log(tmp_path).submissions["time"].to_list() == [datetime(2024, 3, 4, 9, 15), datetime(2024, 3, 4, 11)]


@pytest.mark.parametrize(
    ("cell", "form", "microsecond"),
    [("04/03/24 09:15", "%d/%m/%Y %H:%M", 0), ("04/03/2024 09:15:00.25", "%d/%m/%Y %H:%M:%S.%f", 250_000)],
)
def test_a_time_format_takes_short_years_and_pythons_fractions(cell, form, microsecond):
    assert read(time=cell, settings={"time_format": form})["time"][0] == datetime(2024, 3, 4, 9, 15, 0, microsecond)


def test_a_logs_own_tests_may_be_numbered_and_say_more():
    tests = read(tests=[None, [{"verdict": "Passed", "test_id": 1, "seconds": 0.1}]])["tests"]
    assert tests.to_list() == [None, [{"test_id": "1", "verdict": "passed"}]]


def test_over_a_twentieth_unreadable_stops_however_many_rows_are_set_aside_on_purpose():
    def log(unreadable):
        verdicts = ["Mislukt"] * unreadable + ["Accepted"] * (40 - unreadable) + ["Queued"] * 100
        columns = {"student": "a", "problem": "p", "order": range(140), "status": verdicts, "code": "x"}
        return read_log(pl.DataFrame(columns))

    assert log(2).submissions.height == 38
    with pytest.raises(OktError, match=r"3 of 40 rows.*row 1: 'Mislukt'"):
        log(3)


def test_ids_in_two_unicode_forms_are_one_student():
    assert read(student=["Jos\u00e9", "Jose\u0301"])["attempt"].to_list() == [1, 2]


def test_ids_that_differ_only_in_case_are_pointed_out(tmp_path):
    write(tmp_path, {"log.csv": HEAD + "ann@x,p,2024-03-01,0,x\nAnn@x,p,2024-03-02,1,y\n"})
    assert "two ways: Ann@x, ann@x." in describe(check_log(LogSettings(tmp_path), None, ParsingSettings()))


def test_a_column_of_code_that_is_all_blank_is_refused(tmp_path):
    write(tmp_path, {"log.csv": HEAD + "".join(f"s{n},p,2024-03-01,0,\n" for n in range(30))})
    with pytest.raises(OktError, match="every cell of 'code' is blank"):
        read_log(tmp_path)


def test_a_table_of_code_may_have_a_title(tmp_path):
    runs = "student,problem,order,score,code_hash\na,p,1,1,h\n"
    write(tmp_path, {"runs.csv": runs, "code.csv": "Programs\n\nhash,source_code\nh,f(1)\n"})
    assert read_log(tmp_path).submissions["code"].to_list() == ["f(1)"]


def test_a_pandas_frame_reads_as_a_file_does():
    frame = pd.read_csv(StringIO(HEAD + "1,2,2024-03-04,0.5,x\n"), parse_dates=["time"], index_col="student")
    assert read_log(frame).submissions.select("student_id", "time").rows() == [("1", datetime(2024, 3, 4))]


@pytest.mark.parametrize("names", [("week1", "week2"), ("loops", "arrays")])
def test_the_parts_of_one_course_are_one_cohort(tmp_path, names):
    files = {f"{name}.csv": f"{HEAD}a,p,2024-03-0{day},0,x{day}\n" for day, name in enumerate(names, 1)}
    assert read_log(write(tmp_path, files)).submissions.select("cohort", "attempt").rows() == [("all", 1), ("all", 2)]


def test_one_scale_holds_for_all_of_a_logs_files(tmp_path):
    write(tmp_path, {"week1.csv": HEAD + "a,p,2024-03-01,1,x\n", "week2.csv": HEAD + "a,q,2024-03-08,100,x\n"})
    with pytest.raises(OktError, match=r"week1\.csv.*log\.max_score"):
        read_log(tmp_path)


def test_a_row_of_totals_is_no_problem_and_each_row_may_add_a_concept(tmp_path):
    sheet = "problem,prompt,concept\np,Add.,loops\np,Add.,lists\nTotal,2,\n"
    log = read_log(write(tmp_path, {"log.csv": HEAD + "a,p,2024-03-01,1,x\n", "prompts.csv": sheet}))
    assert log.problems.select("problem_id", "concepts").rows() == [("p", ["loops", "lists"])]


def test_a_sheet_typed_by_hand_finds_the_logs_problems(tmp_path):
    rows = "".join(f"a,{problem},2024-03-01,1,x\n" for problem in ("add", "q", "Q", "sum"))
    sheet = "problem,prompt,loops\nAdd.,One.,1.00E+00\nq,Two.,0.00E+00\nQ,Three.,1\nSum,Four.,0\nSUM,4,2\n"
    log = read_log(write(tmp_path, {"log.csv": HEAD + rows, "prompts.csv": sheet}))
    found = log.problems.select("problem_id", "prompt", "concepts").rows()
    assert found == [("add", "One.", ["loops"]), ("q", "Two.", []), ("Q", "Three.", ["loops"]), ("sum", "Four.", [])]


def test_a_folders_json_lines_are_read_and_its_settings_are_not(tmp_path):
    lines = pl.read_csv(StringIO(HEAD + "a,p,2024-03-08,0,y\na,p,2024-03-09,1,z\n")).write_ndjson()
    files = {"week1.csv": HEAD + "a,p,2024-03-01,0,x\n", "week2.json": lines, "tool.json": '{\n"a": [{"b": 1}]\n}'}
    assert read_log(write(tmp_path, files)).submissions["code"].to_list() == ["x", "y", "z"]


@pytest.fixture
def tonight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ingested(text, name="log.csv", **settings):
        ingest.run(LogSettings(path=write(tmp_path, {name: text}) / name, **settings))
        return Log.load(layout.LIVE).submissions

    return ingested


def test_the_scale_is_not_guessed_anew_each_night(tonight):
    first = HEAD + "a,p,2024-03-01,1,x\n"
    tonight(first)
    with pytest.raises(OktError, match="Earlier exports were read as fractions"):
        tonight(first + "a,p,2024-03-02,100,y\n")
    assert tonight(HEAD + "b,p,2024-03-01,100,x\n", "other.csv")["score"].to_list() == [1]
    later = HEAD + "b,p,2024-03-01,100,x\n" + "".join(f"{student},q,2024-03-02,50,y\n" for student in "bcd")
    assert tonight(later, "other.csv")["score"].to_list() == [1, 0.5, 0.5, 0.5]


def test_problem_ids_stand_as_a_log_grows(tonight):
    head, first, second = "assignment," + HEAD, "hw1,a,q1,2024-03-01,1,x\n", "hw2,a,q1,2024-03-08,1,y\n"
    assert tonight(head + first)["problem_id"].to_list() == ["hw1/q1"]
    assert tonight(head + first + second)["problem_id"].to_list() == ["hw1/q1", "hw2/q1"]


def test_an_id_from_before_there_were_assignments_stands_too(tonight):
    tonight(HEAD + "a,q1,2024-03-01,1,x\n")
    rows = tonight(f"assignment,{HEAD}hw1,a,q1,2024-03-01,1,x\nhw2,a,q1,2024-03-08,1,y\n")
    assert rows["problem_id"].to_list() == ["q1", "hw2/q1"]


def test_ids_stand_when_a_student_comes_late_to_the_earlier_assignment(tonight):
    tonight(HEAD + "a,q1,2024-03-01,1,x\n")
    later = f"assignment,{HEAD}hw1,a,q1,2024-03-01,1,x\nhw2,b,q1,2024-03-08,1,y\nhw1,b,q1,2024-03-09,1,z\n"
    for _ in range(2):
        assert tonight(later)["problem_id"].to_list() == ["q1", "hw2/q1", "q1"]


def test_an_id_that_two_sections_shared_stands_when_a_student_changes_section(tonight):
    head = "EventType,ServerTimestamp,SubjectID,AssignmentID,ProblemID,Score,Code\n"
    first = head + "Submit,2024-03-01,a,monday,q1,0,x\nSubmit,2024-03-02,b,tuesday,q1,1,y\n"
    tonight(first)
    assert tonight(first + "Submit,2024-03-09,a,tuesday,q1,1,z\n")["problem_id"].to_list() == ["q1"] * 3


def test_check_says_first_how_it_read_the_log_and_warns_of_an_export_of_final_answers(tmp_path):
    rows = "".join(
        f"s{n},{problem},25/03/2024 09:00,{n * top}/9,x\n" for n in range(10) for problem, top in (("p", 1), ("q", 0))
    )
    write(tmp_path, {"log.csv": "Login,Task,Date,Grade,Source\n" + rows})
    lines = [
        " ".join(line.split())
        for line in describe(check_log(LogSettings(tmp_path), None, ParsingSettings())).split("\n")
    ]
    assert lines[1:8] == [
        *("student Login", "problem Task", "time Date", "score Grade", "code Source"),
        *("Score scale out of 9", "Time format 25/03/2024 09:00 is 25 March 2024, 09:00:00"),
    ]
    assert "No student has a second attempt" in lines[-2]
    assert "Nobody solved q." in lines[-1]


def test_a_refusal_spells_out_control_characters():
    with pytest.raises(OktError) as refusal:
        read("code", **{"\x1b[2J": "x"})
    assert r"\x1b[2J" in str(refusal.value)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def f(n):\n    return n + {}\n"),
        ("java", "public int f(int n) {{ return n + {}; }}"),
        ("c", "#include <stdio.h>\nint main(void) {{ return {}; }}"),
        ("cpp", "#include <iostream>\nint main() {{ std::cout << {}; }}"),
        ("javascript", "const f = (n) => n + {};"),
    ],
)
def test_the_language_is_inferred_and_a_wrong_one_stops_the_run(language, code):
    rows = pl.DataFrame({"code": [code.format(number) for number in range(10)], "compiled": None})
    rows = rows.cast({"compiled": pl.Boolean})
    assert infer_language(rows) == language
    with pytest.raises(OktError, match=f"look like {language}"):
        infer_language(rows, "java" if language == "python" else "python")


def test_an_offset_given_twice_counts_once():
    log = read(time="04/03/2024 10:15 +0200", timezone="+0200", settings={"time_format": "%d/%m/%Y %H:%M %z"})
    assert log["time"][0] == datetime(2024, 3, 4, 8, 15)
