"""Write a tree of tokens in a student's own layout, and with their comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from okt_core.syntax.lexer import Lexed
from okt_core.syntax.matching import matching_blocks
from okt_core.syntax.variables import is_name
from okt_core.teaching.repair.trees import Node, Program

_STATEMENTS = ("_statement", "declaration", "_definition", "function", "for_each", "_group", "switch_case")
_CLAUSES = ("else_clause", "elif_clause", "except_clause", "finally_clause", "catch_clause")
_BRACED = ("block", "_body", "declaration_list")
# Students space these differently, as in `x = a[i+1]`.
_OPERATOR = re.compile(r"(?P<arithmetic>[-+*/%])|(?P<assignment>[-+*/%]?=)|(?P<comparison>[<>=!]=*)|(?P<logic>&&|\|\|)")


class Role(NamedTuple):
    """Why a token may start a line."""

    kind: str  # statement, clause, { or }
    depth: int


def roles(tree: Node) -> list[Role | None]:
    """One for each token. Two programs with the same tokens and roles have the same statements, nested alike."""
    found: list[Role | None] = [None] * len(tree.tokens)

    def visit(node: Node, start: int, depth: int) -> None:
        previous = ""
        for child in node.children:
            inner, first = depth, child.tokens[0]
            in_header = node.kind in ("for_statement", "for_each") and child is not node.children[-1]
            if child.kind in _CLAUSES or (first == "else" and node.kind == "if_statement"):
                found[start] = Role("clause", depth)
            elif node is tree or (child.kind.endswith(_STATEMENTS) and child.kind != "parameter_declaration"):
                if not in_header and (previous, first) != ("else", "if"):
                    inner = depth + (node.kind != "decorated_definition")
                    found[start] = Role("statement", inner)
            elif not child.children and first in ("{", "}") and node.kind.endswith(_BRACED):
                found[start] = Role(first, depth)
            if child.children:
                visit(child, start, inner)
            start, previous = start + len(child.tokens), child.tokens[-1]

    visit(tree, 0, -1)
    return found


class Style:
    """A student's habits, read from one program. A classmate's program supplies spacing that it does not show."""

    def __init__(self, own: Program, classmate: Lexed) -> None:
        self.lexed, self.parses, self.roles = own.lexed, own.parses, roles(own.tree)
        self.spaces = _spaces(classmate) | _spaces(own.lexed)
        margins: dict[int, Counter[str]] = defaultdict(Counter)
        self.breaks = {"statement": True, "}": True}
        for role, gap in zip(self.roles, own.lexed.gaps, strict=True):
            if role and role.kind in ("{", "clause"):
                self.breaks[role.kind] = "\n" in gap
            elif role and (margin := re.search(r"\n([ \t]*)\Z", gap)):
                margins[role.depth][margin[1]] += 1
        self.margins = {depth: seen.most_common(1)[0][0] for depth, seen in margins.items() if own.parses}
        self.unit = self.margins.get(1) or next(own.lexed.margins(), "    ")

    def write(self, tokens: Sequence[str], wanted: Sequence[Role | None], afresh: bool = False) -> str:
        """Tokens that stay keep the space before them, unless `afresh`."""
        old, gaps = self.lexed.tokens, [*self.lexed.gaps, self.lexed.tail]
        twins = {new + k: was + k for was, new, size in matching_blocks(old, tokens) for k in range(size)}
        twins |= _replaced_in_place(old, tokens, twins)
        text, comments, passed = [], "", 0  # `passed` old gaps have been kept, or had their comments saved
        for at, (token, role, pair) in enumerate(zip(tokens, wanted, _pairs(tokens), strict=True)):
            twin, last = twins.get(at), twins.get(at - 1, None if at else -1)
            if twin is None and last is not None and last + 1 < len(old) and role and role == self.roles[last + 1]:
                twin = last + 1  # what opens a changed line stands where the old line did
            keep = twin is not None and twin >= passed and not afresh and self._fits(twin, role, last == twin - 1)
            if twin is not None:
                comments += "".join(f" {gap.strip()}" for gap in gaps[passed : twin + (not keep)] if gap.strip())
                passed = max(passed, twin + 1)
            gap = gaps[twin] if keep and twin is not None else self._gap(role, pair, afresh) if at else ""
            if comments and gap.lstrip(" \t").startswith("\n"):
                gap, comments = comments + gap, ""
            text += [gap, token]
        comments += "".join(f" {gap.strip()}" for gap in gaps[passed:-1] if gap.strip())
        return "".join(text) + (f"{comments}\n" if comments else "") + gaps[-1]

    def _fits(self, old: int, role: Role | None, follows_on: bool) -> bool:
        if not self.parses:
            return follows_on
        return role == self.roles[old] and (follows_on or (role is not None and "\n" in self.lexed.gaps[old]))

    def _gap(self, role: Role | None, pair: tuple[str, str], afresh: bool) -> str:
        if role and (self.breaks.get(role.kind, role.kind == "clause") or (role.kind == "clause" and pair[0] != "}")):
            return "\n" + (self.unit * role.depth if afresh else self._margin(role.depth))
        if role:
            return " "
        left, right = pair
        tight = right in (";", ",", ")", "]", ".", "[") or left in ("(", "[", ".", "sign") or pair == ("name", "(")
        return self.spaces.get(pair, "" if tight or {"name", "step"} == set(pair) else " ")

    def _margin(self, depth: int) -> str:
        return self.margins.get(depth, self._margin(depth - 1) + self.unit) if depth > 0 else ""


def _replaced_in_place(old: Sequence[str], new: Sequence[str], twins: dict[int, int]) -> dict[int, int]:
    """A token that takes the place of one of its sort, as `&&` for `||`, keeps the spaces on both sides."""
    was, now = list(_pairs(old)), list(_pairs(new))
    between = ((at + 1, twin + 1) for at, twin in twins.items() if twins.get(at + 2) == twin + 2)
    return {at: twin for at, twin in between if now[at] == was[twin]}


def _spaces(lexed: Lexed) -> dict[tuple[str, str], str]:
    """The commonest gap between each two sorts of token."""
    seen = Counter(zip(_pairs(lexed.tokens), lexed.gaps, strict=True))
    return {pair: gap for (pair, gap), _ in reversed(seen.most_common()) if gap in ("", " ")}


def _pairs(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The sorts of token on either side of each gap."""
    left = ""
    for token in tokens:
        if is_name(token) or token[0] in "0123456789\"'" or token in ("true", "false"):
            right = "name"
        elif token in ("++", "--"):
            right = "step"
        elif token in ("-", "+", "!", "&", "*") and left not in ("name", ")", "]", "step"):
            right = "sign"
        else:
            right = str(found.lastgroup) if (found := _OPERATOR.fullmatch(token)) else token
        yield left, right
        left = right
