"""A table in any of the usual formats, as text."""

import csv
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

import fastexcel
import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import Names, find_roles, plain
from okt_core.logs.readers.sources import File, open_zip

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
WORKBOOKS = {".xlsx", ".xls", ".ods"}
KINDS = {*WORKBOOKS, ".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".sql table"}
SEPARATORS = ",\t;|"
TITLE_ROWS = 20  # how far down the headings may be


def read_table(file: File, names: Names, encoding: str) -> pl.DataFrame:
    """Columns under their own headings, and `row`, numbered as a spreadsheet would. `names` finds the headings."""
    if file.query:
        return as_text(file.query())
    data = file.read()
    try:
        if file.kind == ".parquet":
            return as_text(pl.read_parquet(data))
        if file.kind in WORKBOOKS:
            return _read_workbook(data, names, file.path)
        data = decode(data, encoding, file.path).encode()
        if file.kind == ".json" and data.lstrip().startswith(b"["):
            return _read_json_array(data, file.path)
        if file.kind in (".json", ".jsonl", ".ndjson"):
            return _read_json_lines(data, file.path)
        return _read_delimited(data, names, file.path)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, fastexcel.FastExcelError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise OktError(f"{file.path} cannot be read as a table ({cause}). Is it whole?") from None


def decode(data: bytes, encoding: str, path: Path) -> str:
    """Text with \\n for every line ending, and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise OktError(f"log.encoding: there is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise OktError(
            f"{path}, line {line}: this is not {encoding} text. "
            "Save the file as UTF-8, or set log.encoding (cp1252 and utf-16 are usual on Windows)."
        ) from None


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """A typed table in the form that `read_table` gives. Lists stay lists."""
    flat = [name for name, kind in frame.schema.items() if not kind.is_nested() and kind != pl.Duration]
    frame = frame.with_columns(pl.col(name).cast(pl.String) for name in flat)
    return frame.drop("row", strict=False).with_row_index("row", offset=1).cast({"row": pl.Int64})


def _read_json_array(data: bytes, path: Path) -> pl.DataFrame:
    try:
        return as_text(pl.read_json(data, infer_schema_length=None))
    except pl.exceptions.PolarsError:
        try:
            json.loads(data, parse_constant=int)  # polars does not say where
        except (ValueError, RecursionError) as error:
            raise OktError(f"{path} is not one whole JSON array, with null for NaN: {error}.") from None
        raise


def _read_json_lines(data: bytes, path: Path) -> pl.DataFrame:
    try:
        return as_text(pl.read_ndjson(data, infer_schema_length=None))
    except pl.exceptions.PolarsError:
        for line, text in enumerate(data.split(b"\n"), start=1):  # polars does not say which
            try:
                json.loads(text.strip() or "{}", parse_constant=int)
            except ValueError, RecursionError:
                raise OktError(f"{path}, line {line}: this is not one whole JSON record, with null for NaN.") from None
        raise


def _read_workbook(data: bytes, names: Names, path: Path) -> pl.DataFrame:
    if not data.startswith(XLS_SIGNATURE):  # the others are zips, whose size must be checked
        open_zip(io.BytesIO(data), path).close()
    book = fastexcel.read_excel(data)
    sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
    # A time of day alone comes with the date from which spreadsheets count.
    grids = [sheet.to_polars().fill_null("").select(pl.all().str.replace("^1899-12-3[01] ", "")) for sheet in sheets]
    tops = [(grid, top) for grid in grids for top in range(min(grid.height, TITLE_ROWS))]
    if not tops:
        raise OktError(f"{path} is empty.")
    grid, top = max(tops, key=lambda place: _likeness(place[0].row(place[1]), names))
    return _under_headings(grid.slice(top), top, names, path)


def _read_delimited(data: bytes, names: Names, path: Path) -> pl.DataFrame:
    lines = [line[:10_000].decode(errors="ignore") for line in islice(io.BytesIO(data), TITLE_ROWS)]
    headings = {
        (top, separator): next(csv.reader([line], delimiter=separator))
        for top, line in enumerate(lines)
        for separator in SEPARATORS
        if line.strip()
    }
    if not headings:
        raise OktError(f"{path} is empty.")
    top, separator = max(headings, key=lambda at: (_likeness(headings[at], names), -at[0], len(headings[at])))
    data = data.split(b"\n", top)[-1]
    with suppress(pl.exceptions.PolarsError):
        grid = pl.read_csv(data, separator=separator, has_header=False, infer_schema=False, empty_string_is_null=False)
        if data.endswith(b"\n") or grid.row(-1)[-1]:
            return _under_headings(grid, top, names, path)
    return _under_headings(_read_row_by_row(data, separator, top, path), top, names, path)


def _read_row_by_row(data: bytes, separator: str, top: int, path: Path) -> pl.DataFrame:
    """Slower than polars, but it takes a lone quote inside a cell, and says which row is broken or cut short."""
    csv.field_size_limit(2**31 - 1)
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(io.StringIO(data.decode()), delimiter=separator, strict=True):
            if rows and len(cells) > len(rows[0]):
                raise csv.Error(f"{len(cells)} cells under {len(rows[0])} headings")
            rows.append(cells)
    except csv.Error as error:
        raise OktError(
            f"{path}, row {top + len(rows) + 1}: {error}. "
            f"The file is only partly copied, or a cell that holds {separator!r} or a quote is not quoted."
        ) from None
    if 0 < len(rows[-1]) < len(rows[0]):
        raise OktError(f"{path}, row {top + len(rows)}: the last row is cut short. Is the file whole?")
    return pl.DataFrame(list(zip_longest(*rows, fillvalue="")), orient="col")


def _likeness(cells: Iterable[str], names: Names) -> int:
    """How much a row looks like the headings. One familiar word could be anything."""
    known = len(find_roles(cells, names))
    return known if known > 1 else 0


def _under_headings(grid: pl.DataFrame, top: int, names: Names, path: Path) -> pl.DataFrame:
    cells = [cell.strip() for cell in grid.row(0)]
    for heading in find_roles(cells, names).values():
        twins = [grid[1:, at] for at, cell in enumerate(cells) if plain(cell) == plain(heading)]
        if not all(twin.equals(twins[0]) for twin in twins[1:]):
            raise OktError(f"{path} has two columns called {heading!r}. Rename or remove one.")
    headings = {cell: name for name, cell in zip(grid.columns, cells, strict=True) if cell not in ("", "row")}
    blank = pl.all_horizontal(pl.col(name).str.strip_chars() == "" for name in grid.columns)
    repeats_headings = pl.all_horizontal(pl.col(name) == grid[name][0] for name in grid.columns)
    rows, first = grid.with_row_index("row", top + 1).cast({"row": pl.Int64}), pl.nth(1)
    # The first column rules out nearly every row, which spares looking at the others.
    suspects = rows.filter((first.str.strip_chars() == "") | (first == grid[0, 0]))
    skipped = suspects.filter(blank | repeats_headings)["row"]
    rows = rows.slice(1) if len(skipped) == 1 else rows.filter(~pl.col("row").is_in(skipped.implode()))
    return rows.select("row", *(pl.col(name).alias(heading) for heading, name in headings.items()))


def is_named(file: File, *names: str) -> bool:
    return file.name.lower().partition(".")[0] in names and file.kind in KINDS
