import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.report.listings import MAX_CHARACTERS, changes, clip, diff
from okt_core.report.mistakes import commonest_mistakes
from tests.evaluation.made_up import rows_of

LOOP = "int f(int n) {{\n  int s = 0; // by Ann\n  for (int i = 0; i {} n; i++) s += i;\n  return s;\n}}"
SHORT, RIGHT, OTHER = LOOP.format("<"), LOOP.format("<="), "void g() { print(1); }"


def test_mistakes_are_ranked_by_students_and_shown_with_their_fix_and_no_comments():
    rows = rows_of(
        *[(student, "p", SHORT, 0.5, "pf") for student in "abc"],
        ("b", "p", RIGHT, 1, "pp"),
        *[(student, "p", OTHER, 0.5, "fp") for student in "dddddde"],
        ("f", "p", "alone", 0, "ff"),
    )
    first, second = commonest_mistakes(rows, "java")
    assert (first.students, first.tests, first.fixed) == (3, ["t1"], True)
    assert (second.students, second.tests, second.fixed) == (2, ["t0"], False)
    assert [(kind, "<=" in line) for kind, line in first.example if kind != "kept"] == [
        ("removed", False),
        ("added", True),
    ]
    assert "Ann" not in str(first.example)


def test_without_tests_a_mistake_is_similar_code_or_code_that_does_not_compile():
    codes = [SHORT, SHORT.replace("= 0;", "= 1;"), SHORT, SHORT, OTHER, OTHER, "int (", "}", "x"]
    rows = rows_of(*((f"s{number}", "p", code, 0) for number, code in enumerate(codes)))
    found = commonest_mistakes(rows.with_columns(compiled=pl.col("student_id") < "s6"), "java")
    assert [(each.students, each.compiles) for each in found] == [(4, True), (2, True), (3, False)]


def test_a_problem_that_nobody_failed_has_no_mistakes():
    assert commonest_mistakes(rows_of(("a", "p", RIGHT, 1)), "java") == []


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_a_diff_holds_both_programs(before, after):
    lines = diff("\n".join(before), "\n".join(after), "java")
    assert [text for kind, text in lines if kind != "added"] == before
    assert [text for kind, text in lines if kind != "removed"] == after


def test_spacing_is_a_change_only_in_a_string_or_in_pythons_indentation():
    assert not changes(diff("{\n  f(a+b); // mine", "{\nf(a + b);", "c"))
    assert changes(diff('f("a b");', 'f("ab");', "c"))
    assert changes(diff("if a:\n  b\n  c", "if a:\n  b\nc", "python"))


def test_an_outsized_program_is_cut_and_says_so():
    assert clip("x" * (MAX_CHARACTERS + 1200)).endswith("x\n… and 1,200 more characters")
