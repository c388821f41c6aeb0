"""The changes between a program and its fix, each located and put into words."""

import re
from itertools import accumulate, compress
from typing import NamedTuple

from okt_core.settings import Language
from okt_core.syntax.lexer import Lexed
from okt_core.syntax.variables import is_name
from okt_core.teaching.alignment import BRACES, DEPTH, block_braces, hunks, openings

QUOTED_CHARACTERS = 60
_KINDS = {
    "comparison": r"[<>]=?|[=!]==?",
    "logical operator": r"&&?|\|\|?|and|or",
    "update": r"[-+*/%]?=|\+\+|--",
    "operator": r"[=!]?==?",
    "arithmetic operator": r"[-+*/%]+",
    "text": r"""\w?["'`].*""",
    "offset": r"[-+] \d+",
    "value": r"-? ?\d[\w.]*|[Tt]rue|[Ff]alse|null|None",
    "type": r"int|long|float|double|char|boolean|bool|void|String",
}
_STATEMENTS = {"if": "check", "else": "branch", "elif": "branch", "for": "loop", "while": "loop", "return": "return"}


class Change(NamedTuple):
    line: int  # of the first program, from 1
    removed: str
    added: str
    place: str  # as "in the loop's condition"; empty for whole statements
    kind: str  # as "wrong comparison". It quotes no code.
    old: tuple[str, ...]
    new: tuple[str, ...]
    literal: bool = False  # whether it has braces that are a value's, and not a block's

    @property
    def only_braces(self) -> bool:
        return not self.literal and set() < {*self.old, *self.new} <= BRACES

    @property
    def title(self) -> str:
        removed, added = (
            text if self.only_braces or self.literal else _without_loose_ends(text)
            for text in (self.removed, self.added)
        )
        if removed and added:
            return f"`{removed}` where `{added}` is needed {self.place}".strip()
        if removed or added:
            return f"{'Missing' if added else 'Needless'} `{added or removed}` {self.place}".strip()
        return self.summary

    @property
    def summary(self) -> str:
        """A title that quotes no code."""
        return f"{self.kind.capitalize()} {re.sub('the call to .*', 'a call', self.place)}".strip()

    @property
    def instruction(self) -> str:
        if self.removed and self.added:
            return f"change `{self.removed}` to `{self.added}` {self.place}".strip()
        if self.removed or self.added:
            return f"{'add' if self.added else 'remove'} `{self.added or self.removed}` {self.place}".strip()
        return "change the indentation"


def changes(before: Lexed, after: Lexed, language: Language) -> list[Change]:
    """In order. Line numbers are right if `before` was lexed with its comments."""
    old, new = before.tokens, after.tokens
    lines = [1, *token_lines(before)]
    opens, new_opens = openings(before, language), openings(after, language)
    blocks, new_blocks = block_braces(old, language), block_braces(new, language)
    found, same_statements = [], sum(opens) == sum(new_opens)
    for start, end, first, last in hunks(old, new, opens, new_opens):
        gone, come = tuple(old[start:end]), tuple(new[first:last])
        whole = opens[start] and new_opens[first] and opens[end] and new_opens[last]
        same_statements &= not whole
        literal = any(old[at] in BRACES and at not in blocks for at in range(start, end))
        literal |= any(new[at] in BRACES and at not in new_blocks for at in range(first, last))
        place = (
            ""
            if whole or ({*gone, *come} <= BRACES and not literal)
            else _place(old, opens, start, opens[start] and not new_opens[first])
        )
        # What is added to the end of a statement belongs on the line before the next token.
        line = lines[min(start + (bool(gone) or whole or not opens[start] or new_opens[first]), len(old))]
        quotes = _quote(before, start, end), _quote(after, first, last)
        found.append(Change(line, *quotes, place, _kind(gone, come, whole, literal), gone, come, literal))
    if same_statements and language == "python":  # a new `if` would move lines that were not wrong
        pairs = zip(_depths(before, opens), _depths(after, new_opens), compress(lines[1:], opens), strict=True)
        found += [Change(line, "", "", "", "wrong indentation", (), ()) for one, other, line in pairs if one != other]
        found.sort(key=lambda change: change.line)
    return found


def token_lines(lexed: Lexed) -> list[int]:
    """The line on which each token ends, from 1."""
    breaks = ((gap + token).count("\n") for gap, token in zip(lexed.gaps, lexed.tokens, strict=True))
    return list(accumulate(breaks, initial=1))[1:]


def _depths(lexed: Lexed, opens: list[bool]) -> list[int]:
    """Of each statement, as Python counts them. It is -1 where a margin fits no block that is open."""
    margins, depths = [""], []
    for at in compress(range(len(lexed.gaps)), opens):
        if at and "\n" not in lexed.gaps[at]:
            depths.append(len(margins) - (lexed.tokens[at - 1] != ":"))
            continue
        margin = lexed.gaps[at].rpartition("\n")[2]
        if margin in margins:
            del margins[margins.index(margin) + 1 :]
        elif margin.startswith(margins[-1]):
            margins.append(margin)
        depths.append(margins.index(margin) if margin in margins else -1)
    return depths


def _quote(lexed: Lexed, start: int, end: int) -> str:
    pairs = zip(lexed.gaps[start:end], lexed.tokens[start:end], strict=True)
    text = " ".join("".join(" " * bool(gap) + token for gap, token in pairs).split("\n")).strip(" ")
    return text if len(text) <= QUOTED_CHARACTERS else f"{text[: QUOTED_CHARACTERS - 1]}…"


def _without_loose_ends(text: str) -> str:
    text = text.rstrip("{ ").removesuffix(" else") if text.startswith("if") else text
    return text.strip("{ ").lstrip("} ") if "{" in text.strip("{ ") else text.strip("{} ")


def _kind(old: tuple[str, ...], new: tuple[str, ...], whole: bool, literal: bool) -> str:
    either = [token for token in new or old if literal or token not in BRACES]
    verdict = "wrong" if old and new else "missing" if new else "needless"
    if not either:
        return f"{verdict} brace"
    if whole:
        return f"{verdict} {_STATEMENTS.get(either[0], 'statement')}"
    for kind, pattern in _KINDS.items():
        if all(re.fullmatch(pattern, " ".join(side), re.DOTALL) for side in (old, new) if side):
            return f"{verdict} {kind}"
    if len(old) == len(new) == 1 and is_name(old[0]) and is_name(new[0]):
        return "wrong name"
    if all(token in ";,:()[]" for token in either) and not literal:
        return f"{verdict} punctuation"
    if verdict != "wrong" and {"&&", "||", "and", "or"} & {either[0], either[-1]}:
        return f"{verdict} test"
    return "wrong expression" if verdict == "wrong" else f"{verdict} term"


def _place(tokens: list[str], opens: list[bool], at: int, appended: bool) -> str:
    """`appended`: it goes on the end of the statement before the token `at`."""
    start, depth, clause = at, 0, 0
    while start and (not opens[start] or (appended and start == at)):
        start -= 1
        depth += DEPTH.get(tokens[start], 0)
        clause += tokens[start] == ";"
        if depth > 0:
            depth = 0
            *_, before, name = "", "", *tokens[max(0, start - 2) : start]
            if tokens[start] == "[":
                if not opens[start] and (is_name(name) or name in ")]"):
                    return "in an index"
            elif is_name(name) and name not in ("main", "switch"):
                defines = re.fullmatch(f"def|function|{_KINDS['type']}", before)
                return "in the function's parameters" if defines else f"in the call to `{name}`"
    head = tokens[start : start + 1]
    if head == ["for"] and ";" in tokens[start : opens.index(True, start + 1)]:
        return ("in the loop's start", "in the loop's condition", "in the loop's step")[min(clause, 2)]
    places = {"if": "a condition", "elif": "a condition", "while": "the loop's condition", "for": "the loop's range"}
    if place := (places | {"return": "a return"}).get("".join(head)):
        return f"in {place}"
    assigns = any(re.fullmatch(_KINDS["update"], each) for each in tokens[start : at + 1 - appended])
    return "in an assignment" if assigns else ""
