"""A program as a tree of the lexer's tokens, which can be rewritten and turned back into tokens."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple, Self

import tree_sitter

from okt_core.settings import Language
from okt_core.syntax.grammars import parse_leniently
from okt_core.syntax.lexer import Lexed, lex
from okt_core.syntax.sitter import is_valid

MAX_DEPTH = 100  # what lies deeper is left as plain tokens

_KINDS = {
    "block": "compound_statement statement_block",
    "binary": "binary_expression binary_operator boolean_operator comparison_operator",
    "parentheses": "parenthesized_expression",
    "unary": "unary_expression unary_operator",
    "ternary": "ternary_expression",
    "assignment": "assignment_expression augmented_assignment augmented_assignment_expression",
    "call": "method_invocation call_expression",
    "member": "field_access field_expression member_expression attribute",
    "subscript": "array_access subscript_expression",
    "number": "decimal_integer_literal number_literal integer",
    "literal": "string_literal character_literal char_literal decimal_floating_point_literal float true false",
    "declaration": "local_variable_declaration lexical_declaration variable_declaration",
    "declarator": "variable_declarator init_declarator",
    "function": "method_declaration constructor_declaration function_definition function_declaration",
    "for_each": "enhanced_for_statement for_in_statement for_range_loop",
}
_KIND_OF = {theirs: ours for ours, names in _KINDS.items() for theirs in names.split()}
_WITH_CONDITION = {"if_statement", "while_statement", "do_statement", "switch_statement", "switch_expression"}


class Node:
    """Never changed once made, so trees share their parts. A leaf has one token and no children."""

    __slots__ = ("children", "kind", "tokens")

    def __init__(self, kind: str, *parts: Node | str) -> None:
        self.kind = kind
        self.children = tuple([leaf(part) if isinstance(part, str) else part for part in parts])
        self.tokens: tuple[str, ...] = tuple(chain.from_iterable([child.tokens for child in self.children]))

    def replace(self, at: int, *parts: Node | str, count: int = 1) -> Self:
        """With `parts` in place of `count` children."""
        return type(self)(self.kind, *self.children[:at], *parts, *self.children[at + count :])

    def walk(self) -> Iterator[Node]:
        stack: list[Node] = [self]
        while stack:
            yield (node := stack.pop())
            stack += node.children[::-1]


def leaf(token: str, kind: str = "token") -> Node:
    node = Node.__new__(Node)
    node.kind, node.children, node.tokens = kind, (), (token,)
    return node


class Program(NamedTuple):
    lexed: Lexed  # with its comments
    tree: Node
    parses: bool


def parse(code: str, language: Language) -> Program:
    lexed = lex(code, language, keep_comments=True)
    tokens = lexed.tokens
    sizes = (len(text.encode(errors="replace")) for pair in zip(lexed.gaps, tokens, strict=True) for text in pair)
    starts = list(accumulate(sizes))[::2]

    def build(node: tree_sitter.Node, start: int, end: int, parent: str, depth: int) -> Node:
        kind = _KIND_OF.get(node.type, node.type)
        if language != "python":
            kind = "ternary" if kind == "conditional_expression" else kind
            if parent in _WITH_CONDITION and kind in ("parentheses", "condition_clause"):
                kind = "condition"
        if end - start == 1 and depth and not kind.endswith(("_statement", "block")):
            return leaf(tokens[start], kind)
        parts: list[Node | str] = []
        for child in node.children if depth < MAX_DEPTH else ():
            first, last = (bisect_left(starts, byte, start, end) for byte in child.byte_range)
            if first < last:
                part = build(child, first, last, kind, depth + 1)
                # Only some grammars give `else` a node of its own.
                bare = part.kind == "else_clause" and language != "python"
                parts += [*tokens[start:first], *(part.children if bare else [part])]
                start = last
        return Node(kind, *parts, *tokens[start:end])

    root = parse_leniently(code, language)
    parses = not root.has_error and (language != "python" or is_valid(code, language))
    return Program(lexed, build(root, 0, len(tokens), "", 0), parses)
