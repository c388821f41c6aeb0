"""Where several columns could fill one role, their content decides, or the user is asked."""

from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import Names, plain, trimmed
from okt_core.logs.cells.verdicts import truth

SAMPLE = 2000
# Headings that can mean nothing else, so that they win wherever their content fits.
_PLAIN = {
    *("subjectid", "studentid", "student", "anonstudentid", "problemid", "problem", "score"),
    *("code", "sourcecode", "studentcode", "submittedcode"),
}
# A judge is given the rival columns, best heading first. It returns those still in doubt, or the winner alone.
Judge = Callable[[pl.DataFrame], list[str]]


def without_rivals(table: pl.DataFrame, names: Names, mapped: Mapping, source: Path) -> pl.DataFrame:
    """The table less each column whose heading outranks that of the right one."""
    headings = {plain(name): name for name in reversed(table.columns) if table.schema[name] == pl.String}
    losers = []
    for role, usual in names.items():
        rivals = [headings[name] for name in usual if name in headings]
        if len(rivals) < 2 or role in mapped:
            continue
        filled = [name for name in rivals if (table[name] != "").any()] or rivals
        if role == "problem":  # an assignment stands in only where there is no problem
            filled = [name for name in filled if plain(name) not in names["assignment"]] or filled[:1]
        if role in _JUDGES and len(filled) > 1:
            cells = table.select(trimmed(pl.col(filled)))
            filled = _JUDGES[role](cells if role == "student" else sample(cells))
            if len(filled) > 1:
                raise OktError(
                    f"{source}: the {role} could be the column {' or '.join(map(repr, filled))}, and they differ. "
                    f"Choose one in log.columns, as {{{role}: {filled[0]}}}."
                )
        losers += rivals[: rivals.index(filled[0])]
    return table.drop(set(losers))


def sample(table: pl.DataFrame) -> pl.DataFrame:
    return table.gather_every(max(1, table.height // SAMPLE))


def looks_like_code(cells: pl.Series) -> bool:
    return _mostly(cells, r"[\n;{=]|\w ?\(.*\)")


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(pattern).sum() > (cells != "").sum()


def _determines(cells: pl.DataFrame, one: str, other: str) -> bool:
    pairs = cells.select(one, other).drop_nulls().unique()
    return pairs[one].n_unique() == pairs.height


def _problem(cells: pl.DataFrame) -> list[str]:
    best, *others = cells.columns
    differing = [name for name in others if not _determines(cells, best, name)]
    return [best] if plain(best) in _PLAIN else [best, *differing]


def _student(cells: pl.DataFrame) -> list[str]:
    """A `subject` that many e-mail addresses share is a course, and a half-empty `username` is of no use."""
    fullest = max(column.count() for column in cells)
    cells = cells.select(column for column in cells if column.count() >= 0.95 * fullest)
    varied = [column.name for column in cells if column.drop_nulls().n_unique() > 1]
    return _problem(cells.select(varied or cells.columns))


def _code(cells: pl.DataFrame) -> list[str]:
    """A `program` may be a degree, and a `code` a course's."""
    fitting = [column.name for column in cells if looks_like_code(column)] or cells.columns[:1]
    best, *others = fitting
    return (
        [best] if plain(best) in _PLAIN else [best, *(name for name in others if not cells[name].equals(cells[best]))]
    )


def _time(cells: pl.DataFrame) -> list[str]:
    """`submitted` may say yes or no, and `time` how long the program ran."""
    dated = [column for column in cells if _mostly(column, r"(^|[^.\d])\d{4}|\d[-/.]\d+[-/.]\d|[A-Za-z]{3}.*\d\d")]
    timed = [column for column in dated if _mostly(column, r"\d:\d\d|^\d{9}")]
    return [(timed or dated or cells.get_columns())[0].name]


def _score(cells: pl.DataFrame) -> list[str]:
    """A `grade` may be a letter, or the student's year at school."""
    numeric = [column.name for column in cells if _mostly(column, r"^[-+]?[.,]?\d")] or cells.columns[:1]
    return _problem(cells.select(numeric))


def _verdict(cells: pl.DataFrame) -> list[str]:
    """The first column that tells successes from failures, or else the one with most verdicts."""
    said = cells.select(truth(pl.col(name)).alias(name) for name in cells.columns)
    telling = [column for column in said if column.drop_nulls().n_unique() == 2]
    return [max(telling or said.get_columns(), key=lambda column: round(column.count() / max(1, said.height), 1)).name]


_JUDGES: dict[str, Judge] = {
    "student": _student,
    "problem": _problem,
    "code": _code,
    "time": _time,
    "score": _score,
    "status": _verdict,
}
