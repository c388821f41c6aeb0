"""tree-sitter's tokens of any text, broken code included, with the space between them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from okt_core.settings import Language
from okt_core.syntax.grammars import parse_leniently
from okt_core.syntax.languages import LANGUAGES

Span = tuple[int, int, bool]  # a start, an end, and whether it is a comment

_COMMENTS = {"comment", "line_comment", "block_comment", "html_comment"}
_LITERALS = {"string", "string_literal", "char_literal", "raw_string_literal", "template_string", "regex"}
_SPECIAL = _COMMENTS | _LITERALS | {"preproc_arg"}
_TRIPLE_QUOTED = r"""\"{3}.*?\"{3}|'{3}.*?'{3}"""
_QUOTED = rf"""{_TRIPLE_QUOTED}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|["'`]"""
_UNUSUAL = re.compile(r"[^\x01-\x7f]")


class Lexed(NamedTuple):
    """`gaps[i]` is what stands before `tokens[i]`: white space, and comments if they were kept."""

    tokens: list[str]
    gaps: list[str]
    tail: str = ""  # what follows the last token, if comments were kept

    def text(self) -> str:
        return "".join(gap + token for gap, token in zip(self.gaps, self.tokens, strict=True))

    def margins(self) -> Iterator[str]:
        """The indentation of each line that has any."""
        return (found[1] for gap in self.gaps if (found := re.search(r"\n([ \t]+)\Z", gap)))


def lex(code: str, language: Language, keep_comments: bool = False) -> Lexed:
    """With `keep_comments`, its `text()` and `tail` are `code` exactly. Python's docstrings count as comments."""
    tokens, gaps, bare_gaps, tail = _lex(code, language)
    return Lexed(list(tokens), list(gaps), tail) if keep_comments else Lexed(list(tokens), list(bare_gaps))


def strip_comments(code: str, language: Language) -> str:
    has_none = language in ("java", "c", "cpp") and "//" not in code and "/*" not in code
    return (code.rstrip() if has_none else lex(code, language).text()).lstrip("\n")


def words(code: str, language: Language) -> tuple[str, ...]:
    """Nearly the tokens, with no parser: good enough to compare programs by, but not to rewrite one."""
    return tuple(filter(None, _word_pattern(language).findall(code)))


@cache
def _word_pattern(language: Language) -> re.Pattern[str]:
    word = rf"\w+|[-+*/%<>=!]=|&&|\|\||\+\+|--|{_QUOTED}|\S"
    return re.compile(rf"\s*+(?:{LANGUAGES[language].comment}|{_TRIPLE_QUOTED}|({word})|\Z)", re.DOTALL)


@lru_cache(maxsize=4096)
def _lex(code: str, language: Language) -> tuple[list[str], list[str], list[str], str]:
    """The tokens, their gaps with and without comments, and the tail."""
    # One byte for each character, so that tree-sitter's offsets are the string's.
    plain = _UNUSUAL.sub(lambda match: " " if match[0].isspace() else "_", code)
    tokens, gaps, bare_gaps = [], [], []
    after_token = after_span = 0
    pending = ""
    for start, end, is_comment in _cover(plain, _spans(plain, language)):
        gap, after_span = code[after_span:start], end
        if is_comment:
            pending = gap if "\n" in gap else pending or " "
            continue
        tokens.append(code[start:end])
        gaps.append(code[after_token:start] if pending else gap)
        bare_gaps.append(gap if "\n" in gap else pending or gap)
        after_token, pending = end, ""
    return tokens, gaps, bare_gaps, code[after_token:]


def _cover(code: str, spans: list[Span]) -> list[Span]:
    """The spans without overlaps or white space at their ends, and one for each word that they skipped."""
    covered, reached = [], 0
    for span in [*spans, (len(code), len(code), False)]:
        start, end, is_comment = span
        if start < reached:
            continue
        if start > reached and not code[reached:start].isspace():
            covered += [(*word.span(), False) for word in re.compile(r"\w+|\S").finditer(code, reached, start)]
        text, reached = code[start:end], end
        if core := text.strip():
            start += 0 if core is text else text.index(core)
            covered.append(span if core is text else (start, start + len(core), is_comment))
    return covered


def _spans(code: str, language: Language) -> list[Span]:
    root = parse_leniently(code, language)
    spans = _leaves(root, code, language)
    # Java's grammar lets a string run over lines, so two unclosed ones give no error.
    if not root.has_error and not (language == "java" and any(line.count('"') % 2 for line in code.split("\n"))):
        return spans
    # After a stray quote the grammar takes comments for text, so it reads again with both blanked out.
    found = [(*match.span(), match["comment"] is not None) for match in _landmarks(language).finditer(code)]
    if not found or set(found) <= set(spans):
        return spans
    blanked = _landmarks(language).sub(_blank, code)
    return sorted(found + _leaves(parse_leniently(blanked, language), blanked, language), key=lambda span: span[0])


@cache
def _landmarks(language: Language) -> re.Pattern[str]:
    return re.compile(rf"(?P<comment>{LANGUAGES[language].comment})|{_QUOTED}", re.DOTALL)


def _blank(match: re.Match[str]) -> str:
    """A name stands in for a string, which spares the parser some recovery."""
    return (" _" if match["comment"] is None and len(match[0]) > 2 else "").ljust(len(match[0]))


def _leaves(root: Node, code: str, language: Language) -> list[Span]:
    spans: list[Span] = []
    stack = root.children[::-1]
    while stack:
        node = stack.pop()
        kind = node.type
        if kind not in _SPECIAL:
            if node.child_count:
                stack += node.children[::-1]
            else:
                spans.append((node.start_byte, node.end_byte, False))
        elif kind == "preproc_arg":  # the grammar leaves a macro's body whole, with any comment on its line
            at, body = node.start_byte, code[node.start_byte : node.end_byte].replace("#", "@")
            spans += [(at + start, at + end, is_comment) for start, end, is_comment in _spans(body, language)]
        elif node.named_child_count and "(comment)" in str(node):  # within an interpolation
            stack += node.children[::-1]
        else:
            spans.append((node.start_byte, node.end_byte, kind in _COMMENTS or _is_docstring(node, language)))
    return spans


def _is_docstring(node: Node, language: Language) -> bool:
    """Students sign these like any comment."""
    statement = node.parent if language == "python" else None
    return statement is not None and statement.type == "expression_statement" and statement.child_count == 1
