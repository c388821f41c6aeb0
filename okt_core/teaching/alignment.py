"""Where two programs differ: statements are paired first, so that each difference reads as a person would put it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product

from rapidfuzz.distance import Indel

from okt_core.settings import Language
from okt_core.syntax.lexer import Lexed
from okt_core.syntax.matching import matching_blocks

BRACES = {"{", "}"}
DEPTH = {"(": 1, "[": 1, ")": -1, "]": -1}
ALIKE = 0.45  # the share of tokens that two versions of one statement have in common
MAX_PAIRS = 2_500  # statements compared in one stretch of differences

Hunk = tuple[int, int, int, int]  # what goes and what comes, each as a start and an end
Statement = tuple[str, ...]


def block_braces(tokens: list[str], language: Language) -> set[int]:
    """Where the braces stand that group statements, and not those of a dictionary, a set or an object."""
    found, open_blocks = set(), [True]
    for at, (previous, token) in enumerate(pairwise(["", *tokens] if language != "python" else [])):
        if token == "{":
            is_value = previous in ("=", "(", "[", ",", "?", "return") or (previous == ":" and not open_blocks[-1])
            open_blocks.append(not (is_value and language == "javascript"))
        if token in BRACES and open_blocks[-1]:
            found.add(at)
        if token == "}" and open_blocks[1:]:
            open_blocks.pop()
    return found


def openings(lexed: Lexed, language: Language) -> list[bool]:
    """Whether each token, and then the end of the text, opens a statement. A brace or an `else` counts as one."""
    opens, depth, previous, head = [], 0, ";", ""
    by_line = language in ("python", "javascript")
    blocks = block_braces(lexed.tokens, language)
    for at, (gap, token) in enumerate(zip(lexed.gaps, lexed.tokens, strict=True)):
        if at in blocks or at - 1 in blocks or (previous == "else" and language != "python"):
            depth, starts = 0, True
        else:
            new_line = "\n" in gap and (by_line or head.startswith("#") or (previous == ")" and token.isidentifier()))
            body = language != "python" and head in ("if", "for", "while") and previous == ")" and token != ";"
            starts = depth <= 0 and (previous == ";" or new_line or body or token == "return" or token[0] == "#")
        opens.append(starts)
        head = token if starts else head
        depth += 0 if at in blocks else DEPTH.get(token, 0) + (token == "{") - (token == "}")
        previous = token
    return [*opens, True]


def hunks(old: list[str], new: list[str], old_opens: list[bool], new_opens: list[bool]) -> Iterator[Hunk]:
    old_starts, new_starts = ([at for at, starts in enumerate(each) if starts] for each in (old_opens, new_opens))
    left, right = (
        [tuple(tokens[start:end]) for start, end in pairwise(starts)]
        for tokens, starts in ((old, old_starts), (new, new_starts))
    )
    for stretch in _differences(left, right):
        for (start, end, first, last), paired in _pair_up(left, right, *stretch):
            at, other = old_starts[start], new_starts[first]
            if paired:
                yield from ((at + a, at + b, other + c, other + d) for a, b, c, d in _within(left[start], right[first]))
            else:
                yield at, old_starts[end], other, new_starts[last]


def _differences[Item](old: Sequence[Item], new: Sequence[Item]) -> Iterator[Hunk]:
    """What lies between the runs that match. A run of one is too likely to be chance, unless it is at either end."""
    start, end, first, last = _trimmed(old, new, 0, len(old), 0, len(new))
    offset = start
    for a, b, size in sorted(matching_blocks(old[start:end], new[first:last])):  # type: ignore[arg-type]
        if size > 1:
            yield start, offset + a, first, offset + b
            start, first = offset + a + size, offset + b + size
    yield start, end, first, last


def _trimmed[Item](old: Sequence[Item], new: Sequence[Item], start: int, end: int, first: int, last: int) -> Hunk:
    while start < end and first < last and old[start] == new[first]:
        start, first = start + 1, first + 1
    while start < end and first < last and old[end - 1] == new[last - 1]:
        end, last = end - 1, last - 1
    return start, end, first, last


def _pair_up(old: list[Statement], new: list[Statement], *stretch: int) -> Iterator[tuple[Hunk, bool]]:
    """Pair the two statements that are most alike, and then do the same before and after them."""
    start, end, first, last = hunk = _trimmed(old, new, *stretch)

    def likeness(pair: tuple[int, int]) -> float:
        one, other = old[pair[0]], new[pair[1]]
        return 0 if len(one) == 1 else Indel.normalized_similarity(one, other) + 0.2 * (one[0] == other[0])

    pairs = product(range(start, end), range(first, last)) if (end - start) * (last - first) <= MAX_PAIRS else ()
    if (best := max(pairs, key=likeness, default=None)) and likeness(best) >= ALIKE:
        a, b = best
        yield from _pair_up(old, new, start, a, first, b)
        yield (a, a + 1, b, b + 1), True
        yield from _pair_up(old, new, a + 1, end, b + 1, last)
    elif (start, first) != (end, last):
        yield hunk, False


def _within(old: Statement, new: Statement) -> list[Hunk]:
    """The differences in one statement, each widened until it cuts through no brackets."""
    found: list[Hunk] = []
    for start, end, first, last in _differences(old, new):
        if (start, first) == (end, last):
            continue
        if start == end > 0 and new[first] == "=" and new[last - 1] == old[start - 1]:
            start, end, first, last = start - 1, end - 1, first - 1, last - 1  # `s =` is missing, rather than `= s`
        if found and _is_cut(old, new, found[-1]):
            start, _, first, _ = found.pop()
        found.append((start, end, first, last))
    if found and _is_cut(old, new, found[-1]):
        start, end, first, last = found[-1]
        floor = found[-2][1] if found[1:] else 0
        margins = sorted(product(range(min(start - floor, 12) + 1), range(min(len(old) - end, 12) + 1)), key=sum)
        wider = ((start - back, end + on, first - back, last + on) for back, on in margins)
        found[-1] = next((hunk for hunk in wider if not _is_cut(old, new, hunk)), found[-1])
    return found


def _is_cut(old: Statement, new: Statement, hunk: Hunk) -> bool:
    start, end, first, last = hunk
    if _depths(old)[-1] or _depths(new)[-1]:
        return False  # a bracket is what is missing
    return any(min(depths) < 0 or depths[-1] for depths in (_depths(old[start:end]), _depths(new[first:last])))


def _depths(tokens: Statement) -> list[int]:
    return list(accumulate((DEPTH.get(token, 0) for token in tokens), initial=0))
