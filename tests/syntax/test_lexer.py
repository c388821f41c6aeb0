import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.syntax.languages import LANGUAGES
from okt_core.syntax.lexer import lex, strip_comments, words

BRACES = "int f(int a) {\n  if (a > 1) { g(\"x // y\", 'c'); }\n  return a;\n}"
PROGRAMS = {
    "java": BRACES,
    "c": "#include <a.h>\n#define N 10\n" + BRACES,
    "cpp": "#define N(x) (x + 1)\nusing namespace std;\n" + BRACES,
    "javascript": BRACES.replace("int f(int a)", "function f(a)"),
    "python": "def f(a):\n    if a > 1:\n        g(\"x # y\", 'c')\n    return a",
}
QUICK = settings(derandomize=True, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("language", "code", "stripped"),
    [
        ("java", '// by me\nint a; /* x */ s = "// kept"; // y\nb', 'int a; s = "// kept";\nb'),
        ("java", 'f("a);\n// by me\ng(b");', 'f("a);\ng(b");'),
        ("c", "#include <a.h>\nint/**/a; /* never closed", "#include <a.h>\nint a;"),
        ("c", "#define N 10 // by me\nint a;", "#define N 10\nint a;"),
        ("cpp", 'auto s = R"(a " // kept)"; // y', 'auto s = R"(a " // kept)";'),
        ("javascript", "a = /[/*]/; b = `// kept ${c /* me */}`; // y", "a = /[/*]/; b = `// kept ${c }`;"),
        ("python", '"""By me."""\ndef f():\n    """Doc."""\n    return 7 // 2  # y', "def f():\n    return 7 // 2"),
        ("python", 'def f(:\n    """By\n    me."""\n    return "a', 'def f(:\n    return "a'),
        ("python", 'a = """text"""\nb = "#"', 'a = """text"""\nb = "#"'),
    ],
)
def test_comments_go_and_strings_stay(language, code, stripped):
    assert strip_comments(code, language) == stripped


@pytest.mark.parametrize(
    ("language", "tokens"),
    [
        ("python", ["é", "//=", "1e-9", "**", "f'{a} b'"]),
        ("java", ["a", ">>>=", "1e-9", "+", '"é b"', ";"]),
        ("cpp", ["a", "<<=", "std", "::", "b", "+", "1'000", ";"]),
        ("javascript", ["a", "??=", "b", "===", "/c d/g"]),
    ],
)
def test_operators_and_literals_are_whole(language, tokens):
    assert lex(" ".join(tokens), language).tokens == tokens


@QUICK
@given(st.text("a1 \n\t/*#\"'`\\=é{(;$\0\u00a0\ud800"), st.sampled_from(list(LANGUAGES)))
def test_any_text_comes_back_whole(code, language):
    lexed = lex(code, language, keep_comments=True)
    assert lexed.text() + lexed.tail == code
    assert all(token and token == token.strip() for token in lexed.tokens)
    assert not "".join(lex(code, language).gaps).strip()
    assert strip_comments(code, language) == lex(code, language).text().lstrip("\n")
    if not set(code) & set("/#\"'"):  # with no comment to hide in, every character is in a token
        assert "".join("".join(lexed.tokens).split()) == "".join(code.split())


@QUICK
@given(st.sampled_from(list(PROGRAMS)), st.integers(0, 110), st.integers(0, 3), st.text("{}();\"'`<", max_size=2))
def test_no_signature_survives_a_slip_elsewhere(language, at, removed, inserted):
    code = PROGRAMS[language][:at] + inserted + PROGRAMS[language][at + removed :]
    mark = "#" if language == "python" else "//"
    signed = "".join(f"{line} {mark} by Zoë\n" for line in code.split("\n"))
    assert "Zoë" not in strip_comments(signed, language)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("java", 'int f(int a) { /* "x */ if (a >= 1 && !b) a++; // y\n return "// z \\" "; }  '),
        ("python", 'def f(a):\n    """Ada\'s."""\n    return "#" if a != 1 else \'\'  # x\n'),
    ],
)
def test_words_are_the_tokens_of_ordinary_code(language, code):
    assert list(words(code, language)) == lex(code, language).tokens
