"""A program's subtrees and data flow, as the codebleu package finds them.

The package's data flow depends on the order of Python's sets, so it is found in workers, whose hash seed is fixed.
"""

import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from tokenize import TokenError

import tree_sitter
from codebleu.dataflow_match import dfg_function, get_data_flow, normalize_dataflow
from codebleu.parser import remove_comments_and_docstrings

from okt_core.settings import Language
from okt_core.syntax.grammars import parse_leniently, parser
from okt_core.workers import in_workers

MAX_CHARACTERS = 20_000
MAX_DEPTH = 300
MAX_LOOP_DEPTH = 6  # the package walks a loop's body twice, so each level doubles its time
LOOPS = {"for_statement", "enhanced_for_statement", "while_statement"}
CHUNK = 250

Structure = tuple[Sequence[int], Sequence[int]]  # hashes of the subtrees, and of the data-flow edges


def find_structures(codes: Sequence[str], language: Language) -> list[Structure]:
    chunks = [codes[start : start + CHUNK] for start in range(0, len(codes), CHUNK)]
    return list(chain.from_iterable(in_workers(partial(_structures, language=language), chunks)))


def _structures(codes: Sequence[str], language: Language) -> list[Structure]:
    return [_structure(code, language) for code in codes]


@lru_cache(maxsize=50_000)  # popular programs come up in every part
def _structure(code: str, language: Language) -> Structure:
    # The package slices text at byte offsets, so a character outside ASCII would garble the names after it.
    code = re.sub(r"[^\x00-\x7f]", lambda match: f"u{ord(match[0]):x}", code.strip()[:MAX_CHARACTERS])
    with suppress(TokenError, SyntaxError):  # broken Python keeps its comments, as in the package
        code = remove_comments_and_docstrings(code, language)
    subtrees, depth, loop_depth = _inner_nodes(parse_leniently(code, language))
    if not code or depth > MAX_DEPTH:
        return [], []
    edges = get_data_flow(code, [parser(language), dfg_function[language]]) if loop_depth <= MAX_LOOP_DEPTH else []
    return _hashes(subtrees), _hashes(normalize_dataflow(edges))


def _hashes(features: Sequence[object]) -> Sequence[int]:
    return array("q", [hash(str(feature)) for feature in features])  # a fifth of a list's memory


def _inner_nodes(root: tree_sitter.Node) -> tuple[list[tree_sitter.Node], int, int]:
    """The root and every node with children, how deep they nest, and how deep their loops nest."""
    found = [(root, 1, 0)]
    for node, depth, loops in found:
        found.extend((child, depth + 1, loops + (child.type in LOOPS)) for child in node.children if child.child_count)
    nodes, depths, loop_depths = zip(*found, strict=True)
    return list(nodes), max(depths), max(loop_depths)
