"""Which of a program's variables can safely be renamed, and to which of a student's names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count

from rapidfuzz.distance import Indel

from okt_core.teaching.repair.trees import Node

VARIABLE = "<variable>"
MEMBER_OF = (".", "->", "::", "?.")

_PARAMETERS = {"formal_parameters", "parameter_list", "parameters"}
_FUNCTIONS = {"function", "arrow_function", "function_expression", "method_definition"}
_DECLARING = {"declaration", "for_each", "for_in_clause", *_PARAMETERS}
_WRAPPING = ("declarator", "parameter", "parameter_declaration", "pattern_list")
# Inside these a name means something to code elsewhere, or is read as text.
_PINNING = ("preproc_def", "preproc_function_def", "field_declaration", "global_statement", "import", "shorthand")
# The C++ grammar reads `vector<int> v(n);` as a function's declaration, with `n` for a parameter's type.
_VARIABLES = {"identifier", "declarator", "parameter_declaration"}
_REFLECTION = {"eval", "exec", "locals", "globals", "vars", "extern"}


def declared(node: Node, python: bool) -> Iterator[str]:
    for each in node.walk():
        if each.kind in _DECLARING:
            yield from _named(each)
        elif python and each.kind in ("assignment", "for_statement"):
            yield from _named(Node("", each.children[each.kind == "for_statement"]))
        elif each.kind == "arrow_function":  # a lone parameter needs no brackets
            yield from _named(Node("", *each.children[:1]))


def _named(node: Node) -> Iterator[str]:
    """The names that a declaration brings in, without those in their initial values."""
    for child in node.children:
        if child.kind == "identifier" or (child.kind == "declarator" and not child.children):
            yield child.tokens[0]
        elif child.kind.endswith(_WRAPPING):
            yield from _named(child)
        elif child.tokens[0] in ("=", ":", "in", "of", "[") and not child.children:
            return


def parameters(tree: Node) -> set[str]:
    return {name for node in tree.walk() if node.kind in _PARAMETERS for name in _named(node)}


def local_names(tree: Node, python: bool) -> tuple[set[str], set[str]]:
    """The variables that nothing outside their functions can see, and the names that they must not take."""
    local: set[str] = set()
    pinned: set[str] = set()

    def visit(node: Node, scope: set[str] | None) -> None:
        if node.kind in _FUNCTIONS and scope is None:
            scope = set(declared(node, python))
        elif node.kind in ("class_definition", "class_body", "field_declaration_list"):
            scope = None
        elif node.kind.startswith(_PINNING) or node.kind in ("string", "template_string"):
            if node.kind != "string" or "{" in node.tokens[0]:
                pinned.update(re.findall(r"\w+", " ".join(node.tokens)))
            return
        if node.kind == "keyword_argument":
            pinned.add(node.tokens[0])
        for at, child in enumerate(node.children):
            if child.children or child.kind.startswith((*_PINNING, "string", "template")):
                visit(child, scope)
            elif (name := child.tokens[0]).isidentifier() and not (
                at and node.children[at - 1].tokens[-1] in MEMBER_OF
            ):
                is_local = scope and name in scope and child.kind in _VARIABLES
                called = node.kind == "call" and node.children[at + 1 : at + 2] == node.children[-1:]
                (local if is_local and not called else pinned).add(name)

    # A script that reads its input is run, and not imported, so its globals are its own too.
    visit(tree, set(declared(tree, python)) if python and "input" in tree.tokens else None)
    return (set() if pinned & _REFLECTION else local - pinned), pinned


def rename(tokens: Sequence[str], names: dict[str, str]) -> list[str]:
    return [
        names[token] if token in names and not (at and tokens[at - 1] in MEMBER_OF) else token
        for at, token in enumerate(tokens)
    ]


def anonymous(tokens: Sequence[str], variables: Iterable[str]) -> list[str]:
    return rename(tokens, dict.fromkeys(variables, VARIABLE))


def match_names(
    source: Sequence[str], ours: Collection[str], target: Sequence[str], theirs: Collection[str], first: Collection[str]
) -> dict[str, str]:
    """Pair variables of `source` with those of `target` that stand in the same places. `first` get first choice."""
    left, right = anonymous(source, ours), anonymous(target, theirs)
    votes: Counter[tuple[str, str]] = Counter()
    for start, other, size in Indel.opcodes(left, right).as_matching_blocks():
        for offset in range(size):
            if left[start + offset] == VARIABLE:
                name, twin = source[start + offset], target[other + offset]
                declares = name in first and name not in source[: start + offset]
                votes[name, twin] += 1000 if declares else min(size, 8) + (name == twin)
    pairs: dict[str, str] = {}
    for (name, twin), _ in votes.most_common():
        if name not in pairs and twin not in pairs.values():
            pairs[name] = twin
    return pairs


def without_clashes(pairs: dict[str, str], variables: Collection[str], pinned: Collection[str]) -> dict[str, str]:
    """`pairs`, and a new name for each other variable whose name they take."""
    pairs, taken = dict(pairs), {*variables, *pinned, *pairs.values()}
    for name in sorted(set(variables) - pairs.keys() & set(pairs.values())):
        pairs[name] = next(fresh for number in count(2) if (fresh := f"{name}{number}") not in taken)
        taken.add(pairs[name])
    return pairs
