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
        raise _syntax_error(_first_error(root))
    if language == "java":
        _check_members(root)
    return flatten(root, _describe)


def _first_error(node: Node) -> Node:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _check_members(root: Node) -> None:
    """The grammar takes statements beside methods, which is what a brace that closes too early leaves."""
    stray = [child for child in root.children if child.type.endswith("_statement") or child.type == "block"]
    if stray and any(child.type in ("method_declaration", "class_declaration") for child in root.children):
        raise _syntax_error(stray[0])


def _syntax_error(node: Node) -> Unparsable:
    return Unparsable(f"syntax error at line {node.start_point[0] + 1}")


def _describe(node: Node) -> tuple[str, list[Node]]:
    children = node.children
    if node.type == "block" and all(child.type == "comment" for child in children):
        raise _syntax_error(node)  # Python's grammar takes a body that is missing or not indented.
    if node.type in _LITERALS or not children:
        return (node.text or b"").decode(), []
    return node.type, [child for child in children if _matters(child.type)]


def _matters(kind: str) -> bool:
    return kind not in _PUNCTUATION and not kind.endswith("comment")
