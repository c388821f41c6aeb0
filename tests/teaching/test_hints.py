import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.errors import OktError
from okt_core.syntax.lexer import lex
from okt_core.teaching.changes import changes
from okt_core.teaching.hints import hints
from tests.evaluation.made_up import rows_of

RIGHT = "int f(int[] a) {\n  int t = 0;\n  for (int i = 0; i < a.length; i++) {\n    t += a[i];\n  }\n  return t;\n}"
WRONG = "// mine\n" + RIGHT.replace("i < a", "i <= a")


def test_only_the_last_attempt_at_an_unsolved_problem_gets_a_hint_in_steps():
    rows = rows_of(
        *[("ann", "sum", WRONG, 0), ("ann", "sum", RIGHT, 1), ("ann", "sum", WRONG, 0)],
        *[("bea", "sum", "", 0), ("bea", "sum", WRONG, 0), ("bea", "new", WRONG, 0)],
    )
    hint, none = hints(rows, "java").to_dicts()
    assert hint == {
        "student_id": "bea",
        "problem_id": "sum",
        "attempt": 2,
        "fixed_code": "// mine\n" + RIGHT,
        "lines_changed": 1,
        "line": 4,
        "where": "Look at line 4, in the loop's condition.",
        "what": "Wrong comparison.",
        "how": "Line 4: change `<=` to `<` in the loop's condition.",
    }
    assert (none["problem_id"], none["fixed_code"]) == ("new", None)


def test_a_changed_operator_keeps_the_student_s_spacing():
    right = "boolean f(int a) { return a>1&&a<9; }"
    wrong = "boolean f(int a) { return a > 1 || a<9; }"
    found = hints(rows_of(("ann", "p", right, 1), ("bea", "p", wrong, 0)), "java")
    assert found["fixed_code"].to_list() == [wrong.replace("||", "&&")]


def test_a_new_line_spaces_each_sort_of_operator_as_the_student_does():
    wrong = "int f(int a) {\n  int b = a+1;\n  return b;\n}"
    right = "int f(int a) { int b=a + 1; b=a * 3; return b; }"
    found = hints(rows_of(("ann", "p", right, 1), ("bea", "p", wrong, 0)), "java")
    assert found["fixed_code"].to_list() == [wrong.replace("return", "b = a*3;\n  return")]


@pytest.mark.parametrize(
    ("ending", "what"), [("g(); } }", "A statement is in the wrong block."), ("} g();", "Missing brace.")]
)
def test_a_brace_is_blamed_only_where_it_has_no_partner(ending, what):
    start = "void f() { while (a()) { b(); c(); "
    found = hints(rows_of(("ann", "p", start + "} g(); }", 1), ("bea", "p", start + ending, 0)), "java")
    assert found["what"].to_list() == [what]


def test_the_first_step_passes_over_a_difference_in_includes():
    right = '#include <stdio.h>\nint main() {\n  int n;\n  n = 0;\n  printf("%d", 1);\n}'
    wrong = "#include <math.h>\n" + right.replace("1", "2")
    (hint,) = hints(rows_of(("ann", "p", right, 1), ("bea", "p", wrong, 0)), "c").to_dicts()
    assert (hint["line"], hint["how"].count("\n")) == (6, 1)


def test_stored_answers_serve_where_the_log_has_no_passing_program():
    rows = rows_of(("bea", "sum", WRONG, 0), ("cal", "sum", WRONG, 0))
    found = hints(rows, "java", rows_of(("old", "sum", RIGHT, 1)), student="cal")
    assert found["student_id", "line"].rows() == [("cal", 4)]
    with pytest.raises(OktError, match="no submission by student 'dan'"):
        hints(rows, "java", student="dan")


def test_workers_give_the_same_hints(monkeypatch):
    attempts = [("ann", RIGHT, 1), ("bea", WRONG, 0), ("cal", "", 0)]
    rows = rows_of(*((name, problem, code, score) for name, code, score in attempts for problem in "pq"))
    alone = hints(rows, "java")
    monkeypatch.setattr("okt_core.teaching.hints.WORTH_WORKERS", 1)
    assert hints(rows, "java").equals(alone)


def test_a_failure_that_matches_a_passing_program_is_put_down_to_grading():
    found = hints(rows_of(("ann", "sum", RIGHT, 1), ("bea", "sum", RIGHT.replace("i++", "++i"), 0)), "java")
    assert found["lines_changed"].to_list() == [0]
    assert "how this attempt was graded" in found["what"][0]


@pytest.mark.parametrize(
    ("right", "wrong", "title"),
    [
        ("a[i]", "a[i + 1]", "Needless `+ 1` in an index"),
        ("i = 0", "i = 1", "`1` where `0` is needed in the loop's start"),
        ("t += a", "t = a", "`=` where `+=` is needed in an assignment"),
        ("return t;", "", "Missing `return t;`"),
    ],
)
def test_a_change_is_put_into_words(right, wrong, title):
    found = changes(lex(RIGHT.replace(right, wrong), "java"), lex(RIGHT, "java"), "java")
    assert [each.title for each in found] == [title]


def test_a_body_on_its_header_s_line_is_no_part_of_the_header():
    right = "void f() { if (g(a)) t = 1; do t++; while (t < 9); }"
    found = changes(lex(right.replace("1", "2").replace("<", ">"), "java"), lex(right, "java"), "java")
    assert [each.place for each in found] == ["in an assignment", "in the loop's condition"]


def test_python_s_indentation_is_a_change():
    right = "def f(a):\n    for x in a:\n        print(x)\n    return 0\n"
    found = hints(rows_of(("ann", "p", right, 1), ("bea", "p", right.replace("return", "    return"), 0)), "python")
    assert found["fixed_code", "line", "what"].rows() == [(right, 4, "Wrong indentation.")]


def hint_for(language, right, wrong):
    return hints(rows_of(("ann", "p", right, 1), ("bea", "p", wrong, 0)), language).row(0, named=True)


SUM = "def f(a):\n    t = 0\n    for x in a:\n        t += x\n    return t\n"


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("    for", "     for", 3),
        ("        t", "\tt", 4),
        ("    return", "      return", 5),
        ("    return", "  return", 5),
    ],
)
def test_indentation_that_python_refuses_is_found_and_mended(right, wrong, line):
    hint = hint_for("python", SUM, SUM.replace(right, wrong))
    assert (hint["fixed_code"], hint["line"], hint["what"].split(".")[0]) == (SUM, line, "Wrong indentation")


def test_indentation_is_listed_beside_another_change_but_not_for_a_missing_colon():
    hint = hint_for("python", SUM, SUM.replace("a:", "a").replace("return", "    return"))
    assert hint["how"] == "Line 3: add `:` in the loop's range.\nLine 5: change the indentation."


@pytest.mark.parametrize(
    ("language", "program"),
    [
        ("javascript", "const f = (ann) => {\n  return ann * 7;\n};"),
        ("javascript", "const f = ann => ann * 7;"),
        ("javascript", "class A {\n  f(ann) { return ann * 7; }\n}"),
        ("cpp", "struct A {\n  int k;\n  int f(int ann) { return ann * k + 7; }\n};"),
        ("cpp", "int f(int ann) {\n  vector<int> ann2(ann);\n  return ann2[7];\n}"),
    ],
)
def test_a_fix_has_the_student_s_names_in_every_kind_of_function(language, program):
    own = program.replace("ann", "bea")
    assert hint_for(language, program, own.replace("7", "8"))["fixed_code"] == own


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("python", 's = "a"\nprint(s, 7)', "s = 'a'\nprint(s, 8)"),
        ("python", 'def f(n): print(f"{n}")\nf(7)', 'def f(k): print(f"{k}")\nf(8)'),
        ("python", "a = range(9)\nprint(a, 7)", "a = range(0, 9)\nprint(a, 8)"),
        ("python", "print(7)", "pass\nprint(8)"),
        ("javascript", "const s = g();\nf(s, 7);", "var s = g()\nf(s, 8)"),
        ("cpp", "int f() { std::cout << 1;\nreturn 7; }", "int f() { cout << 1;\nreturn 8; }"),
    ],
)
def test_the_first_step_passes_over_a_classmate_s_habits(language, right, wrong):
    assert hint_for(language, right, wrong)["line"] == 2


@pytest.mark.parametrize(
    ("language", "right", "wrong", "title"),
    [
        ("python", "d = {}", "d = []", "`[]` where `{}` is needed in an assignment"),
        ("python", "d = set()", "d = {}", "`{}` where `set()` is needed in an assignment"),
        ("javascript", "let d = {};", "let d = [];", "`[]` where `{}` is needed in an assignment"),
        ("python", "d = [1, 2]", "d = [1, 3]", "`3` where `2` is needed in an assignment"),
        ("python", "def f(k=1): pass", "def f(k=2): pass", "`2` where `1` is needed in the function's parameters"),
        ("python", "while g():\n  pass", "while g()\n  pass", "Missing `:` in the loop's condition"),
        ("javascript", "for (x of a) g();", "for (x in a) g();", "`in` where `of` is needed in the loop's range"),
    ],
)
def test_brackets_are_called_what_they_are(language, right, wrong, title):
    assert [each.title for each in changes(lex(wrong, language), lex(right, language), language)] == [title]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["java", "c", "cpp", "javascript", "python"]),
    st.integers(0, len(RIGHT)),
    st.integers(0, 30),
    st.text("(){};:\"'/*#\\\n\r\t é\0if", max_size=6),
)
def test_any_broken_attempt_gets_a_hint_that_points_inside_it(language, at, cut, noise):
    right = {"python": SUM, "java": RIGHT}.get(language, "f(a);" if language == "javascript" else "int f() { g(1); }")
    at %= len(right)
    attempt = right[:at] + noise + right[at + cut :]
    (hint,) = hints(rows_of(("ann", "p", right, 1), ("bea", "p", attempt, 0)), language).to_dicts()
    assert hint["fixed_code"]
    assert hint["lines_changed"] == 0 or 1 <= hint["line"] <= attempt.count("\n") + 1
