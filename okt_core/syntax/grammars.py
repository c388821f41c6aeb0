"""tree-sitter's parser for each language."""

from functools import cache
from importlib import import_module

import tree_sitter

from okt_core.settings import Language


@cache
def parser(language: Language) -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(import_module(f"tree_sitter_{language}").language()))


def parse_leniently(code: str, language: Language) -> tree_sitter.Node:
    """The root of the concrete tree. Broken code still gives one, with error nodes in it."""
    return parser(language).parse(code.encode(errors="replace")).root_node
