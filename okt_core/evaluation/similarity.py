"""difflib's matching of two token sequences, and the measures made from it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

MAX_TOKENS = 3_000  # of each program; matching takes time that grows with the square of this, or faster
_TOKEN = re.compile(r"\w+|\S")

Edit = Counter[int | str]  # positions of the tokens removed, and the tokens added


@lru_cache(maxsize=1024)
def similarity(predicted: str, actual: str) -> float:
    """`difflib.SequenceMatcher(None, predicted, actual, autojunk=False).ratio()` over words and single marks."""
    if predicted == actual:
        return 1.0
    left, right = _TOKEN.findall(predicted)[:MAX_TOKENS], _TOKEN.findall(actual)[:MAX_TOKENS]
    total = len(left) + len(right)
    return 2 * sum(size for _, _, size in matching_blocks(left, right)) / total if total else 1.0


def length(code: str) -> int:
    return len(_TOKEN.findall(code))


def edit(before: Sequence[str], after: Sequence[str]) -> Edit:
    before, after = before[:MAX_TOKENS], after[:MAX_TOKENS]
    removed, added = set(range(len(before))), Counter(after)
    for start, _, size in matching_blocks(before, after):
        removed.difference_update(range(start, start + size))
        added.subtract(before[start : start + size])
    return Counter([*removed, *added.elements()])


def matching_blocks(left: Sequence[str], right: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """difflib's blocks (left start, right start, size), unordered.

    Each token is written as one character, so that substring search does in C what difflib does in Python.
    """
    letters = {token: chr(number) for number, token in enumerate({*left, *right})}
    a, b = ("".join(map(letters.__getitem__, side)) for side in (left, right))
    pending = [(0, len(a), 0, len(b))]
    while pending:
        a_start, a_end, b_start, b_end = pending.pop()
        offset, size = _longest_shared(a[a_start:a_end], b[b_start:b_end])
        if size:
            i = a_start + offset
            j = b.index(a[i : i + size], b_start)
            yield i, j, size
            pending += [(a_start, i, b_start, j), (i + size, a_end, j + size, b_end)]


def _longest_shared(a: str, b: str) -> tuple[int, int]:
    """Where in `a` the earliest of the longest shared runs starts, and its size."""
    best = size = start = 0
    while start + size < len(a) and size < len(b):
        if a[start : start + size + 1] in b:
            best, size = start, size + 1
        else:
            start += 1
    return best, size
