import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from okt_core.logs.reading import read_log
from okt_core.logs.schema import SUBMISSION_KEY
from okt_core.logs.settings import LogSettings, SimulationSettings
from okt_core.logs.simulation.course import write_course
from okt_core.logs.simulation.students import FAILS, Student
from okt_core.teaching.mistakes import common_mistakes, find_mistakes
from okt_core.teaching.repair.search import solutions_in
from tests.evaluation.made_up import rows_of

LOOP = "int f(int[] {0}) {{ int {1} = 0; for (int i = 0; i {2} {0}.length; i++) {1} += {0}[i]; return {1}; }}"


def mistakes_in(rows, language="java"):
    return common_mistakes(find_mistakes(rows, solutions_in(rows, language)), language)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The simulated course's submissions, each with the mistakes that were written into it."""
    truth, write, folder = {}, Student._write, tmp_path_factory.mktemp("planted") / "course"

    def record(self, *arguments):
        code = write(self, *arguments)
        truth[code] = sorted(arguments[-1])
        return code

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Student, "_write", record)
        write_course(folder, SimulationSettings())
    rows = read_log(LogSettings(path=folder)).submissions
    return rows.with_columns(planted=pl.Series([truth.get(code) for code in rows["code"]], dtype=pl.List(pl.String)))


def rand_index(planted, rows):
    """Within each problem, as ids alone would tell problems apart. A program with no named mistake stands alone."""
    found = find_mistakes(rows, solutions_in(rows, "java")).group_by(SUBMISSION_KEY).agg(pl.col("mistake").sort())
    failing = planted.filter("compiled", ~pl.col("correct")).join(found, on=SUBMISSION_KEY, how="left")
    assert set(failing["planted"].explode()) == set(FAILS)
    labels = failing.select(
        "problem_id",
        pl.col("planted").list.join("+"),
        pl.col("mistake").list.join("+").fill_null(pl.int_range(pl.len()).cast(str)),
    )
    problems = labels.partition_by("problem_id")
    return sum(len(each) * adjusted_rand_score(each["planted"], each["mistake"]) for each in problems) / len(labels)


@pytest.mark.parametrize("verdicts", [True, False])
def test_the_groups_match_the_planted_mistakes(planted, verdicts):
    assert rand_index(planted, planted.with_columns(pl.when(verdicts).then("tests"))) >= 0.8


def test_a_mistake_is_titled_by_its_fix_whatever_the_names_and_says_who_has_it_still():
    rows = rows_of(
        ("ann", "sum", LOOP.format("a", "t", "<="), 0),
        ("ann", "sum", LOOP.format("a", "t", "<"), 1),
        ("bea", "sum", LOOP.format("nums", "total", "<="), 0),
        ("cal", "sum", LOOP.format("v", "s", ">"), 0),
    )
    (mistake,) = mistakes_in(rows).to_dicts()
    assert mistake["title"] == "`<=` where `<` is needed in the loop's condition"
    assert mistake["summary"] == "Wrong comparison in the loop's condition"
    assert (mistake["students"], mistake["still"]) == (["ann", "bea"], ["bea"])
    assert mistake["fix"] == mistake["example"].replace("<=", "<")


def test_the_example_has_no_other_mistake_though_more_students_wrote_it_another_way():
    right, skips = LOOP.format("a", "t", "<"), LOOP.format("nums", "total", "<").replace("nums[i]", "total")
    rows = rows_of(
        ("ann", "sum", right, 1),
        ("bea", "sum", right.replace("a[i]", "t"), 0),
        *((name, "sum", skips.replace("i = 0", "i = 1"), 0) for name in ("cal", "dan")),
    )
    assert mistakes_in(rows)["title", "example"].rows() == [
        ("`t` where `a[i]` is needed in an assignment", rows["code"][1])
    ]


def test_a_compiler_s_message_names_a_mistake_without_its_place_or_the_student_s_words():
    rows = rows_of(("ann", "p", "int f() { return anns; }", 0), ("bea", "p", "int f() { return beas; }", 0))
    messages = [
        "Main.java:3: error: cannot find symbol: variable anns",
        "line 7: error: cannot find symbol: variable beas",
    ]
    found = mistakes_in(rows.with_columns(compiled=False, compiler_message=pl.Series(messages)))
    assert found["summary", "students"].rows() == [("Does not compile: cannot find symbol: variable …", ["ann", "bea"])]


def test_python_s_message_is_read_past_the_line_that_it_quotes_and_without_its_line_number():
    rows = rows_of(("ann", "p", 'print("Error: odd)', 0), ("bea", "p", '\nprint("even)', 0))
    messages = [
        f'  File "a.py", line {line}\n    {code.strip()}\nSyntaxError: unterminated string (detected at line {line})'
        for line, code in enumerate(rows["code"], 1)
    ]
    found = mistakes_in(rows.with_columns(compiled=False, compiler_message=pl.Series(messages)), "python")
    assert found["summary"].to_list() == ["Does not compile: SyntaxError: unterminated string"]


def test_a_class_with_no_failure_has_no_mistakes():
    assert mistakes_in(rows_of(("ann", "sum", LOOP.format("a", "t", "<"), 1))).is_empty()
