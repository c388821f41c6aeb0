import gzip
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from okt_core.errors import OktError
from okt_core.logs.readers.exports import MAX_CODE_LENGTH
from okt_core.logs.reading import from_frame, read_log
from okt_core.logs.schema import PROBLEMS, SET_ASIDE, SUBMISSIONS
from okt_core.logs.settings import LogSettings

HEAD = "student,problem,order,score,code\n"
TABLE = pl.DataFrame(
    {
        "Student ID": ["007", "7", "007"],
        "PROBLEM": ["p1", "p1", "p1"],
        "submitted_at": [datetime(2024, 3, 14, 15), datetime(2024, 3, 5, 10), datetime(2024, 3, 4, 9, 15)],
        "Score": [1.0, 0.0, 0.5],
        "code": ['say("é, x");\r\n}', "NA", "  y;"],
    }
)
SAVED = Path(__file__).parents[2] / "fixtures"  # TABLE, in formats that polars does not write
WRITERS = {
    "csv": TABLE.write_csv,
    "tsv": lambda path: TABLE.write_csv(path, separator="\t"),
    "semicolons.csv": lambda path: TABLE.write_csv(path, separator=";", decimal_comma=True, include_bom=True),
    "titled.csv": lambda path: path.write_bytes(b"Autograder export\n\n" + TABLE.write_csv().encode() + b",,,,\n\n"),
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.write_csv().encode())),
    "xlsx": TABLE.write_excel,
    **{kind: (SAVED / f"table.{kind}").copy for kind in ("xls", "ods")},
    "parquet": TABLE.write_parquet,
    "jsonl": TABLE.write_ndjson,
    "jsonl.gz": lambda path: path.write_bytes(gzip.compress(TABLE.write_ndjson().encode())),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_log(LogSettings(path=tmp_path / "log.csv", **settings))

    return read


def with_column(heading, values, other):
    rows = "".join(f's{row},p,x,1,"{value}"\n' for row, value in enumerate(values))
    return f"student,problem,code,{other},{heading}\n{rows}"


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("by_folder", [False, True])
def test_every_format_gives_the_same_log(kind, by_folder, tmp_path):
    WRITERS[kind](tmp_path / f"log.{kind}")
    log = read_log(LogSettings(path=tmp_path if by_folder else tmp_path / f"log.{kind}"))
    assert (log.submissions.schema, log.problems.schema, log.set_aside.schema) == (SUBMISSIONS, PROBLEMS, SET_ASIDE)
    assert log.submissions.select("student_id", "step", "attempt", "time", "score", "correct", "code").rows() == [
        ("007", 0, 1, datetime(2024, 3, 4, 9, 15), 0.5, False, "  y;"),
        ("007", 1, 2, datetime(2024, 3, 14, 15), 1.0, True, 'say("é, x");\n}'),
        ("7", 0, 1, datetime(2024, 3, 5, 10), 0.0, False, "NA"),
    ]
    assert log.set_aside.is_empty()
    assert log.submissions.equals(from_frame(TABLE).submissions)


@pytest.mark.parametrize(
    ("heading", "values", "settings", "scores"),
    [
        ("score", ["0,875", "1"], {}, [0.875, 1]),
        ("score", ["50%", "100 %"], {}, [0.5, 1]),
        ("score", ["50", "100"], {}, [0.5, 1]),
        ("Score (%)", ["1", "80"], {}, [0.01, 0.8]),
        ("score", ["3/4", "10 / 10"], {}, [0.75, 1]),
        ("points", ["5", "11"], {"max_score": 10}, [0.5, 1]),
        ("points", ["1,250"], {"max_score": 2500, "decimal_mark": "."}, [0.5]),
        ("points", ["1,250"], {"max_score": 2.5, "decimal_mark": ","}, [0.5]),
        ("points", ["1.250,5", "2.501"], {"max_score": 2501}, [0.5, 1]),
        ("points", ["1,250.5", "2,501"], {"max_score": 2501}, [0.5, 1]),
        ("correct", ["no", "TRUE"], {}, [0, 1]),
    ],
)
def test_scores_become_fractions(read, heading, values, settings, scores):
    rows = read(with_column(heading, values, "order"), **settings).submissions
    assert rows["score"].to_list() == scores
    assert rows["correct"].to_list() == [score == 1 for score in scores]


def test_each_row_may_have_its_own_maximum(read):
    log = read(
        "student,problem,order,points,max points,code\na,p,1,5,5,x\na,q,2,5,20,x\na,q,3,1,,x\n", max_unreadable=0.5
    )
    assert log.submissions["score"].to_list() == [1, 0.25]
    assert log.set_aside["row"].to_list() == [4]


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        (["2024-03-04T11:30:00+02:00"], {}),
        (["2024-03-04 09:30:00.000Z"], {}),
        (["2024-03-04 09:30"], {}),
        (["1709544600"], {}),
        (["1709544600000"], {}),
        (["45355.3958333"], {}),
        (["March 4, 2024 9:30 AM"], {}),
        (["04.03.2024 09:30"], {}),
        (["04/03/2024 09:30", "25/03/2024 10:00"], {}),
        (["3/4/24 9:30", "3/25/24 10:00"], {}),
        (["04/03/2024 09:30"], {"time_format": "%d/%m/%Y %H:%M"}),
    ],
)
def test_times_are_read_however_they_are_written(read, values, settings):
    log = read(with_column("time", values, "score"), **settings)
    assert log.submissions["time"][0] == datetime(2024, 3, 4, 9, 30)


def test_a_date_and_a_time_of_day_may_be_two_columns(read):
    log = read("student,problem,Date,Time,score,code\na,p,2024-03-04,10:00,1,late\na,p,2024-03-04,9:30,0,early\n")
    assert log.submissions["code"].to_list() == ["early", "late"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_column("time", ["03/04/2024"], "score"), r"row 2: the date '03/04/2024' is ambiguous.*log\.time_format"),
        (with_column("time", ["25/04/2024", "04/25/2024"], "score"), "both ways"),
        (with_column("score", ["7", "10"], "order"), r"row 3: the score scale is ambiguous.*log\.max_score"),
        (with_column("score", ["1,250"], "order"), r"log\.decimal_mark"),
        (HEAD + "a,p,1,10,x\nb,p,1,10,x\nc,p,1,10,x\na,q,2,100,x\n", "best score on problem p is 10"),
        ("who,problem,order,score,code\na,p,1,1,x\n", r"no column for the student.*log\.columns"),
        ("student,problem,score,code\na,p,1,x\n", "no column for the time or order"),
        ("student,problem,order,score,Score,code\na,p,1,1,0,x\n", "two columns called"),
        (HEAD + 'a,p,1,1,x\na,p,2,1,"int f() {\n', "row 3.*partly copied"),
        (HEAD + "a,p,1,1,x\na,p,2,0.", "row 3: the last row is cut short"),
        (HEAD + "a,p,1,1,f(a, b)\n", "row 2: 6 cells under 5 headings"),
        ((HEAD + "é,p,1,1,x\n").encode("cp1252"), r"line 2.*log\.encoding"),
        (HEAD, r"log\.csv holds no"),
        ("", "is empty"),
    ],
    ids=range(14),
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(read, text, message):
    with pytest.raises(OktError, match=message):
        read(text)


def test_a_broken_json_line_is_named(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"score": 1}\n{"score": NaN}\n')
    with pytest.raises(OktError, match="line 2"):
        read_log(LogSettings(path=tmp_path / "log.jsonl"))


def test_a_row_of_totals_does_not_set_the_scale(read):
    log = read(HEAD + "a,p,1,1,x\nb,p,1,0.5,x\nTotal,,,1.5,\n")
    assert (log.submissions["score"].to_list(), log.set_aside["reason"].to_list()) == ([1, 0.5], ["no problem"])


def test_a_blank_column_does_not_hide_a_filled_one(read):
    log = read("SubjectID,ProblemID,AssignmentID,ServerTimestamp,ClientTimestamp,Score,Code\na,,hw,,2024-03-04,1,x\n")
    assert log.submissions.select("problem_id", "time").row(0) == ("hw", datetime(2024, 3, 4))


def test_a_lone_quote_inside_a_cell_is_text(read):
    assert read(HEAD + "a,p,1,1,c = '\"';\na,p,2,1,x\n").submissions["code"].to_list() == ["c = '\"';", "x"]


def test_the_encoding_is_a_setting(read):
    assert read((HEAD + "é,p,1,1,x\n").encode("utf-16"), encoding="utf-16").submissions["student_id"][0] == "é"


def test_mapped_columns_win_over_the_usual_names(read):
    text = "who,problem,order,score,final,code\na,p,1,0,1,x\n"
    assert read(text, columns={"student": "Who", "score": "final"}).submissions["score"][0] == 1
    with pytest.raises(OktError, match=r"log\.columns\.score is 'finale'"):
        read(text, columns={"student": "Who", "score": "finale"})


def test_every_row_is_kept_or_set_aside_with_its_reason(read):
    rows = {
        "a,p,1,0,x": "regraded later",
        "a,p,1,1.0,x": "duplicate",
        "a,p,1,1,x": None,
        "a,p,2,0,": None,
        ",p,3,0,x": "no student",
        "a,,4,0,x": "no problem",
        "a,p,soon,0,x": "no readable time or order",
        "a,p,5,,x": "no score",
        "a,p,6,-1,x": "run but not submitted",
        "a,p,6,-2,y": "score unreadable or out of range",
        "a,p,7,0," + "x" * (MAX_CODE_LENGTH + 1): "code longer than 100,000 characters",
    }
    log = read(HEAD + "\n".join(rows) + "\n", max_unreadable=0.6)
    assert log.submissions.select("attempt", "score", "code").rows() == [(1, 1, "x"), (2, 0, "")]
    expected = [(row, reason) for row, reason in enumerate(rows.values(), start=2) if reason]
    assert log.set_aside.select("row", "reason").rows() == expected


def test_an_order_that_restarts_at_each_problem_does_not_interleave_problems(read):
    log = read(HEAD + "a,q,2,1,q2\na,q,1,0,q1\na,p,1,0,p1\na,p,10,1,p10\na,p,9,1,p9\n")
    assert log.submissions["code"].to_list() == ["q1", "q2", "p1", "p9", "p10"]


def test_problem_ids_that_restart_in_each_assignment_are_told_apart(read, tmp_path):
    (tmp_path / "prompts.csv").write_text("assignment,problem,prompt\nhw1,q1,Add\nhw2,q1,Sort\n")
    log = read("student,assignment,problem,order,score,code\na,hw1,q1,1,1,x\na,hw2,q1,2,1,y\n")
    assert log.submissions.select("problem_id", "attempt").rows() == [("hw1/q1", 1), ("hw2/q1", 1)]
    assert log.problems["prompt"].to_list() == ["Add", "Sort"]


def test_prompts_come_with_concepts_or_are_made_from_the_id():
    frame = pl.DataFrame({"student": "a", "problem": [1, 2], "order": [1, 2], "score": 1, "code": "x"})
    sheet = pl.DataFrame(
        {"ProblemID": [3.0, 1.0], "Requirement": ["C", "A"], "tags": ["if; for", None], "Math%": [None, 1], "week": 5}
    )
    assert from_frame(frame, sheet).problems.drop("prompt_hash").rows() == [
        ("3", "C", ["if", "for"]),
        ("1", "A", ["Math%"]),
        ("2", "Problem 2", []),
    ]


def test_a_prompt_sheet_for_another_course_is_refused(read, tmp_path):
    pl.DataFrame({"problem": ["other"], "prompt": ["Add"]}).write_excel(tmp_path / "sheet.xlsx")
    with pytest.raises(OktError, match="names none of the log's problems"):
        read(HEAD + "a,p,1,1,x\n", prompts=tmp_path / "sheet.xlsx")
