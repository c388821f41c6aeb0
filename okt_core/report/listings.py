"""Programs as the page shows them."""

from difflib import SequenceMatcher

MAX_CHARACTERS = 5_000

Lines = list[tuple[str, str]]  # kept, removed or added, and the text


def clip(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]}\n… and {len(text) - MAX_CHARACTERS:,} more characters"


def diff(before: str, after: str) -> Lines:
    """Lines that differ only in their spacing count as kept."""
    old, new = ([line for line in clip(code).splitlines() if line.strip()] for code in (before, after))
    matcher = SequenceMatcher(None, *(["".join(line.split()) for line in side] for side in (old, new)))
    lines: Lines = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            lines += [("removed", line) for line in old[old_start:old_end]]
        lines += [("kept" if change == "equal" else "added", line) for line in new[new_start:new_end]]
    return lines
