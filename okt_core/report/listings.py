"""Programs as the page shows them."""

from difflib import SequenceMatcher

from okt_core.settings import Language
from okt_core.syntax.lexer import lex, strip_comments

MAX_CHARACTERS = 5_000

Lines = list[tuple[str, str]]  # kept, removed or added, and the text


def clip(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    return f"{text[:MAX_CHARACTERS]}\n… and {len(text) - MAX_CHARACTERS:,} more characters"


def diff(before: str, after: str, language: Language) -> Lines:
    """Comments go, as students sign them and predictions lack them. Layout that means nothing is no change."""
    old, new = (_lines(code, language) for code in (before, after))
    matcher = SequenceMatcher(None, [_key(line, language) for line in old], [_key(line, language) for line in new])
    lines: Lines = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            lines += [("removed", line) for line in old[old_start:old_end]]
        lines += [("kept" if change == "equal" else "added", line) for line in new[new_start:new_end]]
    return lines


def changes(lines: Lines) -> bool:
    return any(kind != "kept" for kind, _ in lines)


def _lines(code: str, language: Language) -> list[str]:
    return [line for line in clip(strip_comments(code, language)).splitlines() if line.strip()]


def _key(line: str, language: Language) -> tuple[int | str, ...]:
    indent = len(line) - len(line.lstrip()) if language == "python" else 0
    return indent, *lex(line, language).tokens
