import os
from datetime import datetime
from pathlib import Path

import pytest

from okt_core.errors import OktError
from okt_core.logs.readers import sources
from okt_core.logs.reading import read_log
from okt_core.logs.settings import LogSettings
from tests.logs.files import write

# DataShop's shape: rows out of time order, Order restarting at each problem, and an unreliable Attempt.
MAIN = """\
Order,SubjectID,ServerTimestamp,ServerTimezone,AssignmentID,ProblemID,Attempt,CodeStateID,EventType,Score,Compile.Result,EventID,ParentEventID
0,s,2019-09-27T12:50:00,0,439.0,1,9,c1,Run.Program,0.0,,1,
1,s,2019-09-27T12:50:00,0,439.0,1,9,c1,Compile,,Error,2,
2,s,2019-09-27T12:50:00,0,439.0,1,9,c1,Compile.Error,,,3,2
3,s,2019-09-27T12:59:00,0,439.0,1,9,c2,Run.Program,1.0,,4,
4,s,2019-09-27T12:59:00,0,439.0,1,9,c2,Compile,,Success,5,
0,s,2019-09-27T12:55:00,0,439.0,3,1,c3,Run.Program,0.5,,6,
0,s,2019-09-27T12:56:00,0,439.0,5,1,lost,Run.Program,0.5,,7,
"""
RELEASE = {
    "Data/MainTable.csv": MAIN,
    "Data/CodeStates/CodeStates.csv": 'CodeStateID,Code\nc1,"a\r\nb"\nc2,right\nc3,\n',
    "Data/LinkTables/Subject.csv": "SubjectID,X-Grade\ns,0.9\n",
    "early.csv": "SubjectID,AssignmentID,ProblemID,Attempts,CorrectEventually,Label\ns,439.0,1,2,True,True\n",
    "__MACOSX/Data/._MainTable.csv": "\0",
}


def release(target, files):
    return LogSettings(path=write(target, files), max_unreadable=0.25)


def events(tmp_path, main, **others):
    """The log of a main table whose code states are called a and b."""
    files = {"MainTable.csv": main, "CodeStates.csv": "CodeStateID,Code\na,A\nb,B\n"}
    return read_log(write(tmp_path, files | {f"{name}.csv": text for name, text in others.items()}))


@pytest.mark.parametrize(
    ("name", "inside"), [("S19.zip", ""), ("S19", ""), ("S19", "Data"), ("S19", "Data/MainTable.csv")]
)
def test_a_datashop_release_is_read_in_time_order(tmp_path, name, inside):
    write(tmp_path / name, RELEASE | {"prompts.csv": "AssignmentID,ProblemID,Requirement,If/Else\n439,3,Add,1\n"})
    log = read_log(LogSettings(path=tmp_path / name / inside, max_unreadable=0.25))
    assert log.submissions.select("problem_id", "attempt", "score", "compiled", "code").rows() == [
        ("1", 1, 0.0, False, "a\nb"),
        ("3", 1, 0.5, None, ""),
        ("1", 2, 1.0, True, "right"),
    ]
    assert log.set_aside.select("row", "reason").rows() == [(8, "no code")]
    assert log.problems.select("prompt", "concepts").row(0) == ("Add", ["If/Else"])


def test_the_parts_of_one_release_are_one_cohort(tmp_path):
    parts = {
        f"Release.zip/{part}/{name}": text.replace(",s,", f",{part},")
        for part in ("Train", "Test")
        for name, text in RELEASE.items()
    }
    rows = read_log(release(tmp_path / "release.zip", parts)).submissions
    assert rows["student_id"].to_list() == ["Test"] * 3 + ["Train"] * 3
    assert rows["cohort"].n_unique() == 1


def test_submit_events_with_tests_and_code_in_directories(tmp_path):
    main = """\
EventType,EventID,SubjectID,AssignmentID,Order,CodeStateID,ExecutionID,TestID,ExecutionResult,Correct
Run.Program,1,s,hw,1,a,,,Success,
Submit,2,s,hw,2,a,e1,,,
Run.Test,3,s,hw,3,a,e1,z,Success,
Run.Test,4,s,hw,4,a,e1,y,Timeout,
Run.Test,4,s,hw,4,a,e1,y,Timeout,
Submit,5,s,hw,5,b,,,,true
Submit,6,s,hw,6,../../secret,,,,false
Submit,7,UNKNOWN,hw,7,a,,,,false
"""
    files = {"a/util.py": "two", "a/main.py": "one\r\n", "a/notes.txt": "no", "s/b/src/main.py": "three"}
    files = {f"course/CodeStates/{name}": text for name, text in files.items()}
    write(tmp_path, files | {"course/MainTable.csv": main, "secret": "private"})
    log = read_log(LogSettings(path=tmp_path / "course", max_unreadable=0.4))
    tests = [{"test_id": "z", "verdict": "passed"}, {"test_id": "y", "verdict": "timeout"}]
    assert log.submissions.select("problem_id", "score", "tests", "code").rows() == [
        ("hw", 0.5, tests, "one\n\ntwo"),
        ("hw", 1.0, None, "three"),
    ]
    assert log.set_aside["reason"].to_list() == ["no code", "no student"]


@pytest.mark.parametrize("name", ["CodeState.csv", "LinkTables/CodeStates.csv", "CodeStates/CodeState.csv"])
def test_the_code_table_is_found_where_releases_keep_it(tmp_path, name):
    main = "EventType,Order,SubjectID,ProblemID,CodeStateID,Correct\nSubmit,1,s,p,a,TRUE\nX-HintRequest,2,s,p,a,\n"
    write(tmp_path, {"MainTable.csv": main, name: "CodeStateID,Code\na,A\n"})
    assert read_log(tmp_path).submissions["code"].to_list() == ["A"]


def test_a_submit_event_hides_only_its_own_run(tmp_path):
    rows = ["Run.Program,1,s,p,a,0.5", "Run.Program,2,s,p,b,1", "Submit,3,s,p,b,", "Run.Program,1,t,p,a,0"]
    log = events(tmp_path, "\n".join(["EventType,Order,SubjectID,ProblemID,CodeStateID,Score", *rows, ""]))
    assert log.submissions.select("student_id", "score").rows() == [("s", 0.5), ("s", 1), ("t", 0)]


@pytest.mark.parametrize("tests_first", [False, True])
def test_tests_go_to_the_right_one_of_two_submissions_of_the_same_code(tmp_path, tests_first):
    pairs = [["Submit,,", f"Run.Test,t,{verdict}"] for verdict in ("Timeout", "Success")]
    rows = [row for pair in pairs for row in (pair[::-1] if tests_first else pair)]
    main = "Order,SubjectID,ProblemID,CodeStateID,EventType,TestID,ExecutionResult\n"
    log = events(tmp_path, main + "".join(f"{order},s,p,a,{row}\n" for order, row in enumerate(rows)))
    assert log.submissions["score"].to_list() == [0, 1]


def test_extra_credit_does_not_count_against_the_score(tmp_path):
    main = "Order,SubjectID,ProblemID,CodeStateID,EventType,TestID,ExecutionResult,Score,ExtraCreditScore\n"
    rows = "1,s,p,a,Submit,,,,\n2,s,p,a,Run.Test,t,Success,1,\n3,s,p,a,Run.Test,bonus,TestFailed,,0\n"
    assert events(tmp_path, main + rows).submissions["correct"].to_list() == [True]


def test_each_row_has_the_servers_time_or_else_the_clients_in_its_own_zone(tmp_path):
    main = (
        "EventType,SubjectID,ProblemID,CodeStateID,Score,ServerTimestamp,ServerTimezone,ClientTimestamp,ClientTimezone"
    )
    rows = (
        "Submit,s,p,a,0,2024-03-04T09:00:00,-0500,2020-01-01T00:00:00,+0100\nSubmit,s,p,b,1,,,2024-03-04T12:00:00,+0100"
    )
    times = events(tmp_path, f"{main}\n{rows}\n").submissions.select("code", "time").rows()
    assert times == [("B", datetime(2024, 3, 4, 11)), ("A", datetime(2024, 3, 4, 14))]


@pytest.mark.parametrize(("scope", "codes"), [("Global", ["A", "B"]), ("None", ["B", "A"])])
def test_a_global_order_outranks_the_clock(tmp_path, scope, codes):
    main = "EventType,SubjectID,ProblemID,CodeStateID,Score,Order,ClientTimestamp\n"
    rows = "Submit,s,p,b,1,2,2024-03-04T08:00:00\nSubmit,s,p,a,0,1,2024-03-04T09:00:00\n"
    log = events(tmp_path, main + rows, DatasetMetadata=f"Property,Value\nEventOrderScope,{scope}\n")
    assert log.submissions["code"].to_list() == codes


def test_compiler_messages_are_kept(tmp_path):
    main = "EventType,Order,SubjectID,ProblemID,CodeStateID,Score,CompileMessageData\nRun.Program,1,s,p,a,0,\n"
    rows = "Compile.Error,2,s,p,a,,one\nCompile.Warning,3,s,p,a,,no\nCompile.Error,4,s,p,a,,two\n"
    assert events(tmp_path, main + rows).submissions.select("compiled", "compiler_message").row(0) == (
        False,
        "one\ntwo",
    )


@pytest.mark.parametrize(("second", "ids"), [("t", ["q1", "q1"]), ("s", ["hw1/q1", "hw2/q1"])])
def test_problem_ids_are_unique_until_a_student_meets_one_in_two_assignments(tmp_path, second, ids):
    main = "EventType,Order,SubjectID,AssignmentID,ProblemID,CodeStateID,Score\nSubmit,1,s,hw1,q1,a,1\n"
    assert events(tmp_path, f"{main}Submit,2,{second},hw2,q1,b,1\n").submissions["problem_id"].to_list() == ids


@pytest.mark.parametrize("kinds", [("Submit", "SUBMIT"), ("submit", "Submit"), ("run.program", "Run.Program")])
def test_an_event_in_another_letter_case_is_kept(tmp_path, kinds):
    main = "EventType,Order,SubjectID,ProblemID,CodeStateID,Score\n{},1,s,q1,a,0\n{},2,s,q1,b,1\n".format(*kinds)
    assert events(tmp_path, main).submissions["code"].to_list() == ["A", "B"]


def test_a_missing_download_says_where_to_get_it(tmp_path):
    with pytest.raises(OktError, match=r"DataShop.*3458"):
        read_log(LogSettings(path=tmp_path / "S19.zip"))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (RELEASE | {"../escape.csv": "x"}, "outside itself"),
        ({"Data/MainTable.csv": MAIN}, "no CodeStates"),
        (RELEASE | {"Data/MainTable.csv": MAIN.replace("Run.Program", "File.Edit")}, "no Submit or Run.Program"),
        ({"README.md": "x"}, "holds no log"),
    ],
)
def test_a_bad_zip_is_refused_and_writes_nothing(tmp_path, files, message):
    with pytest.raises(OktError, match=message):
        read_log(release(tmp_path / "log.zip", files))
    assert [path.name for path in tmp_path.iterdir()] == ["log.zip"]


def test_a_zip_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 5000)
    with pytest.raises(OktError, match="unpacks to more than"):
        read_log(release(tmp_path / "log.zip", RELEASE | {"padding": "0" * 5000}))


@pytest.mark.skipif("OKT_CODEWORKOUT" not in os.environ, reason="OKT_CODEWORKOUT does not name the slice")
def test_the_codeworkout_slice():
    log = read_log(LogSettings(path=Path(os.environ["OKT_CODEWORKOUT"])))
    rows = log.submissions
    assert (rows.height, rows["student_id"].n_unique(), rows["tests"].count()) == (9272, 246, 8149)
    assert ((rows["attempt"] == 1).sum(), log.problems.height) == (3704, 50)
