import inspect
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from okt_core.evaluation import structure
from okt_core.evaluation.codebleu import PARTS, CodeBleu, codebleu, parts
from tests import scoring
from tests.scoring import corpus_codebleu

PROGRAMS = {
    "java": [
        "int f(int[] a) { int s = 0, t = 1; for (int x : a) { s = s + x * t - a[0]; } return s; } // sum",
        "int f(int[] n) {\n  int t = 0;\n  for (int i = 0; i < n.length; i++) t = t + n[i] + i;\n  return t;\n}",
        "int f(int[] a) { if (a.length > 0) { return a[0]; } else { return 0",
        "x",
    ],
    "python": [
        'def f(a):\n    """Sum."""\n    s = 0\n    for x in a:\n        s = s + x * len(a)\n    return s',
        "def f(n):\n    t, i = 0, 0  # go\n    while i < len(n):\n        t = t + n[i]\n        i += 1\n    return t",
        "def f(a):\n    return sum([x for x in a  # broken",
        "x",
    ],
    "c": [
        '#include <stdio.h>\nint main() { int a, b, c; scanf("%d", &a); b = a; c = a + b * 2; return c; }',
        "int main() { int i, s = 0; /* sum */ for (i = 0; i < 9; i++) { s = s + i; } return s; }",
        "int main() { int a = 1 return a; }",
        "x",
    ],
}
PACKAGE = """
import json, sys
from codebleu import calc_codebleu
print(json.dumps([calc_codebleu(*case) for case in json.load(sys.stdin)]))
"""
SUM, INDEXED = PROGRAMS["java"][:2]


def python(*arguments, hash_seed, given=""):
    environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
    return subprocess.check_output([sys.executable, *arguments], input=given, text=True, env=environment)


@pytest.mark.parametrize("language", PROGRAMS)
def test_the_parts_equal_the_packages_for_each_pair_and_for_the_corpus(language):
    codes = PROGRAMS[language]
    predicted, actual = zip(*((one, other) for one in codes for other in codes), strict=True)
    cases = [([real], [made], language) for made, real in zip(predicted, actual, strict=True)]
    theirs = json.loads(python("-c", PACKAGE, hash_seed=0, given=json.dumps([*cases, (actual, predicted, language)])))

    counts = CodeBleu(codes, language).counts(predicted, actual)
    ours = np.nan_to_num(parts(np.vstack([counts, counts.sum(axis=0)])))

    np.testing.assert_allclose(ours, [[result[f"{part}_score"] for part in PARTS] for result in theirs])
    assert ours[-1].min() > 0


def test_a_script_with_no_main_guard_gets_one_score_under_any_hash_seed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(inspect.getsource(scoring) + f"print(corpus_codebleu([{SUM!r}], [{INDEXED!r}], 'java'))")
    scores = {float(python(script, hash_seed=seed)) for seed in (1, 2)}
    assert scores == {corpus_codebleu([SUM], [INDEXED], "java")}


def test_an_empty_prediction_scores_0_and_the_real_program_1_even_without_data_flow():
    codes = [SUM, "void f ( ) { }"]
    scorer = CodeBleu(["", *codes], "java")
    assert codebleu(scorer.counts(["", ""], codes)).tolist() == [0, 0]
    assert codebleu(scorer.counts(codes, codes)) == pytest.approx([1, 1])


def test_layout_moves_the_score_on_whitespace_tokens_only():
    tight = SUM.replace(" = ", "=").replace(" + ", "+")
    scorer = CodeBleu([tight, SUM], "java")
    assert codebleu(scorer.counts([tight], [SUM]))[0] < 0.9
    assert codebleu(scorer.counts([tight], [SUM], lexed=True))[0] == pytest.approx(1)


def test_text_outside_ascii_leaves_the_data_flow_alone():
    plain, *others = (f'void f() {{ g("{text}"); int ab = 1; int cd = ab; h(cd); }}' for text in ("e", "ééé", "\ud800"))
    assert parts(CodeBleu([plain, *others], "java").counts(others, [plain, plain]))[:, 3].tolist() == [1, 1]


def test_deep_loops_have_no_data_flow_and_deep_nesting_no_structure():
    loops = "void f(int a) { " + "while (a > 0) { a = a - 1; " * 40 + "}" * 41
    nested = "int f() { return " + "(" * 5000 + "1" + ")" * 5000 + "; }"
    found = parts(CodeBleu([loops, nested], "java").counts([loops, nested], [loops, nested]))
    np.testing.assert_equal(found[:, 2:], [[1, np.nan], [np.nan, np.nan]])


def test_programs_shared_between_processes_keep_their_own_structures(monkeypatch):
    together = structure.find_structures(PROGRAMS["java"], "java")
    monkeypatch.setattr(structure, "CHUNK", 3)
    assert structure.find_structures(PROGRAMS["java"], "java") == together
