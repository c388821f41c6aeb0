import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.errors import OktError
from okt_core.syntax import parsing
from okt_core.syntax.parsing import find_faults, parse_programs
from okt_core.syntax.settings import ParsingSettings
from okt_core.syntax.tree import TOO_DEEP, is_statement

METHOD = "int f(int a) { if (a > 1) { return a; } return 0; }"
NEW_JAVA = "int f(int a) { return switch (a) { case 1 -> 2; default -> 3; }; }"
PROGRAMS = {
    "java": METHOD,
    "c": METHOD,
    "python": "def f(a):\n    if a > 1:\n        return a\n    return 0\n",
}


def parse(code, language="java", **parsers):
    chosen = ParsingSettings(parsers) if parsers else ParsingSettings()
    return parse_programs([code], language, chosen).row(0, named=True)


def test_the_first_parser_that_accepts_a_program_wins():
    assert parse(METHOD, java=["javalang", "tree-sitter"])["parser"] == "javalang"
    assert parse(METHOD, java=["tree-sitter", "javalang"])["parser"] == "tree-sitter"
    assert parse(NEW_JAVA, java=["javalang", "tree-sitter"])["parser"] == "tree-sitter"
    assert parse(NEW_JAVA, java=["javalang"])["reason"] == "syntax error at line 1"


@pytest.mark.parametrize("language", PROGRAMS)
def test_statements_are_marked_in_every_language(language):
    labels = parse(PROGRAMS[language], language)["labels"]
    assert [label for label in labels if is_statement(label)][1:] == ["if_statement", *["return_statement"] * 2]
    assert {"a", ">", "1"} <= set(labels)


@pytest.mark.parametrize(
    "code",
    ["class A { void f() {} }", "import java.util.*;\nclass A {}", METHOD + " // end", "int a;\npublic A() { a = 1; }"],
)
@pytest.mark.parametrize("parser", ["javalang", "tree-sitter"])
def test_java_is_read_from_files_as_well_as_methods(code, parser):
    assert parse(code, java=[parser])["parser"] == parser


@pytest.mark.parametrize("parser", ["javalang", "tree-sitter"])
def test_comments_and_layout_leave_the_tree_alone(parser):
    noted = "/** Signed. */\n" + METHOD.replace("{ ", "{ // why\n\t")
    assert parse(noted, java=[parser]) == parse(METHOD, java=[parser])


@pytest.mark.parametrize(
    ("language", "code", "reason"),
    [
        ("java", " \n", "empty"),
        ("java", "// nothing yet", "empty"),
        ("java", "int f() {\n  return 1\n}", "syntax error at line 2"),
        ("java", METHOD + "\n} class B {", "syntax error at line 2"),
        ("java", "int f() { }\nreturn 1;", "syntax error at line 2"),
        ("java", "int f() { return " + "(" * 5000 + "1" + ")" * 5000 + "; }", TOO_DEEP),
        ("python", "def f():\nreturn 1\n", "syntax error at line 2"),
        ("c", "int main() {\n  int a\n}", "syntax error at line 2"),
        ("python", "def f():\n    a = 1\nreturn a\n", "syntax error at line 3"),
        ("java", "A() { }\n} class B {", "syntax error at line 1"),
    ],
    ids=range(10),
)
def test_a_refusal_has_its_reason(language, code, reason):
    assert parse(code, language) == {"parser": None, "labels": None, "parents": None, "reason": reason}


def test_javalang_is_for_java_only():
    with pytest.raises(OktError, match="only Java"):
        parse("x = 1", "python", python=["javalang"])


def test_identical_programs_are_parsed_once_and_keep_their_places(monkeypatch):
    seen, real = [], parsing.parse_with_javalang
    monkeypatch.setattr(parsing, "parse_with_javalang", lambda code: seen.append(code) or real(code))
    parsed = parse_programs([METHOD, "}", METHOD], "java", ParsingSettings({"java": ["javalang"]}))
    assert seen == [METHOD, "}"]
    assert parsed["parser"].to_list() == ["javalang", None, "javalang"]


def test_processes_give_what_one_process_gives(monkeypatch):
    codes = [METHOD.replace("0", str(number)) + "}" * (number % 2) for number in range(8)]
    alone = parse_programs(codes, "java", ParsingSettings())
    monkeypatch.setattr(parsing, "CHUNK", 1)
    assert parse_programs(codes, "java", ParsingSettings()).equals(alone)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(list(PROGRAMS)), st.integers(0, 60), st.integers(0, 5), st.text('{}();"\\u@<.0x/*é\0 ', max_size=6)
)
def test_any_edit_gives_a_tree_or_a_reason(language, at, removed, inserted):
    code = PROGRAMS[language][:at] + inserted + PROGRAMS[language][at + removed :]
    row = parse(code, language)
    assert (row["labels"] is None) != (row["reason"] is None)
    assert find_faults([code], language, ParsingSettings()).item() == row["reason"]
    if row["labels"]:
        assert row["parents"][0] == -1
        assert all(0 <= parent < node for node, parent in enumerate(row["parents"]) if node)
