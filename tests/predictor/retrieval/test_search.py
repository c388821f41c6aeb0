import ast

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.predictor.retrieval.programs import KINDS, read_program, similarities
from okt_core.predictor.retrieval.restyle import Stylist
from okt_core.predictor.retrieval.search import Expectation, improve, splices
from okt_core.syntax.lexer import lex

quick = settings(derandomize=True, deadline=None, max_examples=60)
simple = st.sampled_from(["a = a + 1;", "b = a - -b;", "return a;", "int c = f(a, b);", "a++;"])
blocks = st.recursive(
    simple,
    lambda inner: st.tuples(st.sampled_from(["if (a < b)", "while (b != 0)"]), st.lists(inner, max_size=3)).map(
        lambda parts: f"{parts[0]}\n{{\n" + "\n".join(parts[1]) + "\n}"
    ),
    max_leaves=6,
)
methods = st.lists(blocks, max_size=4).map(lambda body: "int f(int a, int b)\n{\n" + "\n".join(body) + "\n}")


def java(code):
    return read_program(code, "java")


def similarity(one, other):
    return similarities([one, other])[0, 1]


def certain_of(program):
    return Expectation(program.terms, np.ones(len(program.terms)), program.sizes)


@quick
@given(methods, methods)
def test_similarity_is_symmetric_and_blind_to_layout_and_comments(one, other):
    assert similarity(java(one), java(other)) == pytest.approx(similarity(java(other), java(one)))
    assert similarity(java(one), java(one.replace("\n", " /* note */ "))) == pytest.approx(1)
    assert similarity(java(one), java("")) == 0
    assert (np.diff(java(one).terms.astype(object)) > 0).all()


@quick
@given(methods, methods)
def test_a_splice_keeps_brackets_paired_and_the_search_never_loses_score(host, donor):
    for spliced in splices(java(host).lexed, java(donor).lexed):
        assert spliced.tokens.count("{") == spliced.tokens.count("}")
    expected = certain_of(java(donor))
    found = list(improve(java(host), [java(donor)], expected, rounds=2))
    assert all(program.parses for program in found)
    assert all(lex(program.lexed.text(), "java").tokens == program.lexed.tokens for program in found)
    assert max(map(expected.score, found)) >= expected.score(java(host))


def test_the_search_joins_parts_of_two_donors_and_keeps_the_students_comment():
    form = "int f(int a)\n{{\n  // keep me\n  {}\n  a++;\n  {}\n}}"
    start, goal = form.format("a = 0;", "return 0;"), form.format("a = a * 2;", "return a - 1;")
    donors = [form.format("a = a * 2;", "return 9;"), form.format("a = 7;", "return a - 1;")]
    expected = certain_of(java(goal))
    found = improve(java(start), [java(donor.replace("// keep me", "")) for donor in donors], expected, 2)
    assert next(found).code == goal


def test_a_whole_share_of_samples_replaces_the_expectation():
    old, new = java("int f() { return 1; }"), java("void g(int a) { while (a > 0) a--; }")
    blended = certain_of(old).blend([new, new], share=1)
    assert blended.score(new) == pytest.approx(1) and blended.sizes.shape == (KINDS,)
    assert blended.score(old) == pytest.approx(similarity(old, new))


def test_a_program_takes_on_the_students_layout():
    own = java("int g(int n){\n\tif(n==1){\n\t\treturn n*2;\n\t}\n\treturn n;\n}")
    answer = "int f(int a)\n{\n    if (a > 0)\n    {\n        return a + 1;\n    }\n    return 0;\n}"
    restyled = Stylist([own], {}, "java").restyle(java(answer)).code
    assert restyled == "int f(int a){\n\tif(a>0){\n\t\treturn a+1;\n\t}\n\treturn 0;\n}"


@quick
@given(methods, st.text("ab=+-(){}; \n1", max_size=40), st.sampled_from(["java", "c", "python"]))
def test_restyling_never_changes_a_token(code, habits, language):
    lexed = lex(code, language)
    restyled = Stylist([read_program(habits, language)], {}, language).restyle(read_program(code, language))
    assert lex(restyled.code, language).tokens == lexed.tokens


def test_python_keeps_its_blocks():
    stylist = Stylist([read_program("def g(n):\n  return n+1", "python")], {}, "python")
    answer = "def f(a):\n    if a:\n        return a + 2\n    return {a}"
    assert stylist.restyle(read_program(answer, "python")).code == "def f(a):\n  if a:\n    return a+2\n  return {a}"
    uneven = "def f(a):\n    if a:\n      if a:\n        return a"
    assert stylist.restyle(read_program(uneven, "python")).code == uneven


def test_finalists_with_the_same_terms_are_told_apart_by_order():
    one, other = java("int f() { a++; b--; }"), java("int f() { b--; a++; }")
    flat = Expectation(one.terms, np.zeros(len(one.terms)), one.sizes, examples={one: 0.2, other: 0.8})
    assert flat.score(one) == flat.score(other) and flat.final_scores([one, other]).argmax() == 1


def test_with_inertia_only_a_firm_habit_changes_a_gap():
    spaced, tight = java("x = a + b;"), java("y = c+d;")

    def restyled(habits):
        return Stylist(habits, {}, "java", inertia=0.7).restyle(spaced).code

    assert restyled([tight]) == "x = a + b;"
    assert restyled([java("y = c+d+e+f+g+h+i;")] * 3) == "x = a+b;"


def test_a_splice_that_breaks_pythons_indentation_is_not_offered():
    host = read_program("def f(a):\n  for b in a:\n    if b:\n      return b\n  return 0", "python")
    donor = read_program("def f(a):\n  if a:\n    return -a\n  return 0", "python")
    nested = read_program("def f(a):\n  if a[0]:\n    if b:\n      return b\n  a.pop()\n  return 0", "python")
    shallow = read_program("def f(a):\n  b = a[0]\n  if b:\n    return b\n  return 0", "python")
    found = [program.code for program in improve(host, [donor, nested, shallow], certain_of(shallow), rounds=1)]
    assert len(found) > 1 and all(map(ast.parse, found))
