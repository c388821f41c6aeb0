"""A table whose columns are recognised by their headings."""

from pathlib import Path

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import LOG_NAMES, Names, by_role, find_roles, plain, require, with_mapping
from okt_core.logs.cells.rivals import looks_like_code, sample, without_rivals
from okt_core.logs.cells.scores import MOST_EXTRA_CREDIT, number
from okt_core.logs.readers import progsnap
from okt_core.logs.readers.code import Beside, find_code
from okt_core.logs.readers.exports import Export
from okt_core.logs.settings import LogSettings

NEEDS = ["student", "problem", "time or order", "score or correct or status", "code"]
# A column of lists or records may stand under these headings for another purpose.
_OPTIONAL = {"tests", "concepts", "status", "prompt", "compiler_message", "test_count", "zone"}


def log_names(settings: LogSettings) -> Names:
    return with_mapping(LOG_NAMES, settings.columns)


def looks_like_a_log(table: pl.DataFrame, settings: LogSettings) -> bool:
    roles = find_roles(table.columns, log_names(settings)).keys()
    return sum(bool(roles & need.split(" or ")) for need in NEEDS) >= 3


def read_flat(table: pl.DataFrame, source: Path, beside: Beside, settings: LogSettings) -> Export:
    if table.is_empty():
        raise OktError(f"{source} holds no rows.")
    names = log_names(settings)
    table = _plain_values(table, names, source)
    if progsnap.holds_events(table, names):
        return progsnap.read_events(table, names, source, beside, settings)
    table = without_rivals(_without_others_scores(table, names, settings), names, settings.columns, source)
    roles, rows = find_roles(table.columns, names), _with_tests(by_role(table, names))
    if "code" not in roles or not looks_like_code(sample(rows)["code"]):
        keys = table.select(roles["code"]) if "code" in roles else table.drop(roles.values())
        if found := find_code(keys, source, beside):
            roles["code"], rows = found[0], rows.with_columns(code=found[1])
    if "code" not in roles:
        raise OktError(
            f"{source} holds no code: it has no column for the code, and none that leads to another table or to files. "
            f"Its columns are: {', '.join(table.drop('row').columns)}. If the code is beside it, name the folder that "
            "holds both. If one of these is the code, map it in log.columns, as {code: HEADING}."
        )
    require(table, names, source, *NEEDS[:-1])
    heading = roles.get("score", "").lower()
    if "%" in heading or "percent" in heading:
        # A spreadsheet shows 85% and stores 0.85.
        percentages = (_distinct_numbers(rows["score"]) > MOST_EXTRA_CREDIT).any()
        rows = rows.with_columns(max_score=pl.lit("100" if percentages else "1"))
    elif not settings.columns.keys() >= {"max_score"}:
        _check_maximum(rows, roles, source)
    if heading and plain(roles.get("status", "")) == "verdict":  # unlike a status, it says more than that the code ran
        rows = rows.with_columns(pl.col("correct").fill_null(pl.col("status")))
    if "compiler_message" not in settings.columns and not rows["compiler_message"].str.contains(r"\S\s+\S").any():
        roles.pop("compiler_message", None)  # a flag or a count
        rows = rows.drop("compiler_message")
    return Export(source, "a flat table", roles, rows, in_points="point" in heading or "mark" in heading)


def _plain_values(table: pl.DataFrame, names: Names, source: Path) -> pl.DataFrame:
    for role, heading in find_roles(table.columns, names).items():
        kind = table.schema[heading]
        if kind == pl.String or role == "tests" or (role == "concepts" and kind == pl.List(pl.String)):
            continue
        if role not in _OPTIONAL:
            raise OktError(f"{source}: the column {heading!r} holds {kind}, not plain values.")
        return _plain_values(table.drop(heading), names, source)
    return table


def _with_tests(rows: pl.DataFrame) -> pl.DataFrame:
    """A log's own records of tests may be numbered, or have other fields too."""
    kind = rows.schema["tests"]
    fields = kind.inner.to_schema() if isinstance(kind, pl.List) and isinstance(kind.inner, pl.Struct) else {}
    if not fields.keys() >= {"test_id", "verdict"}:
        return rows
    test_id, verdict = (pl.element().struct.field(name).cast(pl.String) for name in ("test_id", "verdict"))
    return rows.with_columns(pl.col("tests").list.eval(pl.struct(test_id, verdict.str.to_lowercase())))


def _without_others_scores(table: pl.DataFrame, names: Names, settings: LogSettings) -> pl.DataFrame:
    """Beside `score`, `points` and `max points`, the maximum is not the score's."""
    roles = find_roles(table.columns, names)
    if "max_score" in settings.columns or not roles.keys() >= {"score", "max_score"}:
        return table
    owners = [
        name for name in table.columns if plain(name) in LOG_NAMES["score"] and plain(name) in plain(roles["max_score"])
    ]
    if owners and roles["score"] not in owners and not (_distinct_numbers(table[roles["score"]]) > 1).any():
        return table.drop(roles["max_score"])
    return table


def _distinct_numbers(cells: pl.Series) -> pl.Series:
    return cells.unique().to_frame().select(number(pl.first())).to_series()


def _check_maximum(rows: pl.DataFrame, roles: dict[str, str], source: Path) -> None:
    scores, maxima = _distinct_numbers(rows["score"]), _distinct_numbers(rows["max_score"])
    fractions = scores.is_between(0, 1, "none").any() and not (scores > 1).any()
    if fractions and (maxima > 1).any() and plain(roles["score"]) not in plain(roles["max_score"]):
        raise OktError(
            f"{source}: no {roles['score']!r} is above 1, so they may be fractions, and {roles['max_score']!r} the "
            'maximum of something else. If so, set log.columns to {max_score: ""}; if not, to '
            f"{{max_score: {roles['max_score']}}}."
        )
