"""Tokens of any text, broken code included, with the space between them."""

import re
from typing import NamedTuple

from okt_core.settings import Language

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_BLOCK = r'"""[\s\S]*?"""'
_PLAIN = r"\d[\w.]*|\w+|[-+*/%&|^<>=!]=|&&|\|\||\+\+|--|->|::|<<|>>|\S"
_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_SYNTAX = {
    "java": (_SLASHES, f"{_BLOCK}|{_QUOTED}|{_PLAIN}"),
    "c": (_SLASHES, rf"{_QUOTED}|(?<=include )<[\w./]+>|#\w+|{_PLAIN}"),
    # A string that starts a line and has it to itself is a docstring, which students sign like any comment.
    "python": (
        rf"#[^\n]*|(?<![^\s])(?P<docstring>{_BLOCK}|'''[\s\S]*?''')(?=[ \t]*(?:\n|\Z))",
        rf"[rbfRBF]{{0,2}}(?:{_BLOCK}|'''[\s\S]*?'''|{_QUOTED})|\*\*|//|{_PLAIN}",
    ),
}
_PATTERNS = {name: re.compile(f"(?P<comment>{comment})|{token}") for name, (comment, token) in _SYNTAX.items()}


class Lexed(NamedTuple):
    """`gaps[i]` is what stands before `tokens[i]`: white space, and comments if they were kept."""

    tokens: list[str]
    gaps: list[str]

    def text(self) -> str:
        return "".join(gap + token for gap, token in zip(self.gaps, self.tokens, strict=True))


def lex(code: str, language: Language, keep_comments: bool = False) -> Lexed:
    tokens: list[str] = []
    gaps: list[str] = []
    end, pending = 0, ""
    for match in _PATTERNS[language].finditer(code):
        gap, end = code[end : match.start()], match.end()
        if match["comment"] is not None and not _is_value(match, gap, tokens):
            pending = pending + gap + match[0] if keep_comments else gap if "\n" in gap else pending or " "
            continue
        tokens.append(match[0])
        gaps.append(pending + gap if keep_comments else gap if "\n" in gap else pending or gap)
        pending = ""
    return Lexed(tokens, gaps)


def _is_value(match: re.Match[str], gap: str, tokens: list[str]) -> bool:
    """Whether what looks like a docstring is part of an expression."""
    if not tokens or match.groupdict().get("docstring") is None:
        return False
    return "\n" not in gap or tokens[-1] in "(,[=+"


def strip_comments(code: str, language: Language) -> str:
    return lex(code, language).text().lstrip("\n")
