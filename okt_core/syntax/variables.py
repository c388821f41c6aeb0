"""Which tokens name variables, judged from their neighbours so that broken code works too."""

import keyword
from collections.abc import Sequence

_JAVA_AND_C = (
    "boolean break byte case catch char const default do double enum extends false final float instanceof int long "
    "new null private protected public short signed sizeof static struct switch this throw throws true typedef "
    "unsigned void"
)
_CPP_AND_JAVASCRIPT = "auto bool function let namespace nullptr typeof undefined using var"
RESERVED = frozenset([*keyword.kwlist, *_JAVA_AND_C.split(), *_CPP_AND_JAVASCRIPT.split()])


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in RESERVED


def variable_positions(tokens: Sequence[str]) -> list[int]:
    """Names that are not called, not members, and not capitalised as types and constants are."""
    padded = ["", *tokens, ""]
    return [
        at
        for at, token in enumerate(tokens)
        if is_name(token) and not token[0].isupper() and padded[at] != "." and padded[at + 2] != "("
    ]
