"""Java, Python and C through tree-sitter."""

from tree_sitter import Node

from okt_core.settings import Language
from okt_core.syntax.grammars import parse_leniently
from okt_core.syntax.tree import Tree, Unparsable, flatten

_PUNCTUATION = {"(", ")", "{", "}", "[", "]", ";", ",", ":", "."}
_LITERALS = {"string_literal", "char_literal", "character_literal", "string_content"}


def parse_with_tree_sitter(code: str, language: Language) -> Tree:
    root = parse_leniently(code, language)
    if root.has_error:
        raise Unparsable(f"syntax error at line {_first_error(root).start_point[0] + 1}")
    return flatten(root, _describe)


def _first_error(node: Node) -> Node:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _describe(node: Node) -> tuple[str, list[Node]]:
    if node.type in _LITERALS or (node.child_count == 0 and node.parent is not None):
        return (node.text or b"").decode(), []
    return node.type, [child for child in node.children if _matters(child.type)]


def _matters(kind: str) -> bool:
    return kind not in _PUNCTUATION and not kind.endswith("comment")
