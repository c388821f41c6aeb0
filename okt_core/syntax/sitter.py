"""Any language through tree-sitter."""

import ast
import re
import warnings

from tree_sitter import Node

from okt_core.settings import Language
from okt_core.syntax.grammars import parse_leniently
from okt_core.syntax.tree import MAX_DEPTH, TOO_DEEP, Tree, Unparsable, flatten

_PUNCTUATION = {"(", ")", "{", "}", "[", "]", ";", ",", ":", "."}
_LITERALS = {"string_literal", "char_literal", "character_literal", "string_content"}
_DISABLED = re.compile(r"^[ \t]*#[ \t]*if[ \t]+0\b(?:(?!#[ \t]*(?:if|el)).)*?#[ \t]*endif", re.MULTILINE | re.DOTALL)
_CONSTRUCTOR = re.compile(r"^[ \t]*(?:(?:public|protected|private)\s+)?[A-Z]\w*\s*\(", re.MULTILINE)
_DEFINITIONS = {"method_declaration", "class_declaration", "function_definition"}
_STATEMENT_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+).*[;}][ \t]*$", re.MULTILINE)


def parse_with_tree_sitter(code: str, language: Language) -> Tree:
    return flatten(valid_root(code, language), _describe)


def is_valid(code: str, language: Language) -> bool:
    """The grammar alone would take wrong indentation, and refuse a bare constructor."""
    try:
        valid_root(code, language)
    except Unparsable:
        return False
    return True


def valid_root(code: str, language: Language) -> Node:
    """Raises `Unparsable` exactly where `parse_with_tree_sitter` does, but builds no tree of ours."""
    if language == "python":
        _ask_cpython(code)
    root = parse_leniently(code, language)
    if root.has_error and language in ("c", "cpp") and (expanded := _preprocessed(code)) != code:
        root = parse_leniently(expanded, language)
    if root.has_error and language == "java" and _CONSTRUCTOR.search(code):
        root = _as_class_body(code) or root
    if root.has_error and language != "python":
        raise _syntax_error(_first_error(root))
    _check_members(root, language)
    if not _describe(root)[1]:
        raise Unparsable("empty")
    _check_depth(root)
    return root


def _ask_cpython(code: str) -> None:
    """The grammar takes wrong indentation and Python 2, and refuses some valid programs. Nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code.removeprefix("\ufeff"))
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        raise Unparsable(f"syntax error at line {line}" if line else "syntax error") from None
    except RecursionError, MemoryError:
        raise Unparsable(TOO_DEEP) from None


def _preprocessed(code: str) -> str:
    """The grammar runs no preprocessor, so it trips on `#if 0` and on macros that bring their own semicolon."""
    code = _DISABLED.sub(lambda match: "\n" * match[0].count("\n"), code)
    if macros := "|".join(_STATEMENT_MACRO.findall(code)):
        code = re.sub(rf"(?m)^[ \t]*(?:{macros})\b(?:\(.*\))?(?=[ \t]*(?://.*)?$)", r"\g<0>;", code)
    return code


def _as_class_body(code: str) -> Node | None:
    """The grammar takes bare methods, but a constructor only in a class. A stray brace shows as a second class."""
    root = parse_leniently(f"class W {{ {code}\n}}", "java")
    return None if root.has_error or root.child_count > 1 else root.children[0].child_by_field_name("body")


def _first_error(node: Node) -> Node:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _check_members(root: Node, language: Language) -> None:
    """Parsers take what a function that ends too early leaves beside it: a return, or in Java any statement."""
    kinds = ("_statement", "block") if language == "java" else "return_statement"
    stray = [child for child in root.children if child.type.endswith(kinds)]
    if stray and any(child.type in _DEFINITIONS for child in root.children):
        raise _syntax_error(stray[0])


def _check_depth(root: Node) -> None:
    level = [root]
    for depth in range(MAX_DEPTH + 1):
        # Only a subtree with more nodes than there are levels left can reach the limit.
        level = [child for node in level if node.descendant_count > MAX_DEPTH - depth for child in _describe(node)[1]]
        if not level:
            return
    raise Unparsable(TOO_DEEP)


def _syntax_error(node: Node) -> Unparsable:
    return Unparsable(f"syntax error at line {node.start_point[0] + 1}")


def _describe(node: Node) -> tuple[str, list[Node]]:
    children = node.children
    if node.type in _LITERALS or not children:
        return (node.text or b"").decode(), []
    return node.type, [child for child in children if _matters(child.type)]


def _matters(kind: str) -> bool:
    return kind not in _PUNCTUATION and not kind.endswith("comment")
