import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.syntax.lexer import lex, strip_comments


@pytest.mark.parametrize(
    ("language", "code", "stripped"),
    [
        ("java", '// by me\nint a; /* x */ s = "// kept"; // y\nb', 'int a; s = "// kept";\nb'),
        ("c", "#include <a.h>\nint/**/a; /* never closed", "#include <a.h>\nint a;"),
        ("python", '"""By me."""\ndef f():\n    """Doc."""\n    return 7 // 2  # y', "def f():\n    return 7 // 2"),
        ("python", 'a = """text"""\nb = "#"', 'a = """text"""\nb = "#"'),
    ],
)
def test_comments_go_and_strings_stay(language, code, stripped):
    assert strip_comments(code, language) == stripped


@settings(derandomize=True, deadline=None)
@given(st.text("a1 \n/*#\"'\\=é"), st.sampled_from(["java", "c", "python"]))
def test_keeping_comments_loses_nothing_before_the_last_token(code, language):
    lexed = lex(code + '\n*/ """ \n;', language, keep_comments=True)
    assert lexed.text() == code + '\n*/ """ \n;'
    assert lexed.tokens == lex(lexed.text(), language).tokens
