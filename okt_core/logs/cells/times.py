"""Timestamps as people and programs write them."""

import re
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from dateutil import parser

from okt_core.errors import OktError
from okt_core.logs.cells.zones import to_utc

_ISO = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f"]
_CLOCKS = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""]
_ZONED = (
    r"^(?<local>.*?\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s*[AaPp]\.?[Mm]\b\.?)?)\s*"
    r"(?<zone>(?:GMT|UTC)?\s?[+-]\d[\d:]*|\w+/[\w/+-]+|[A-Z]{1,5})?(?<year>\s\d{4})?(?:\s*[(\[].*|\s[A-Z]{3,5})?$"
)
_NUMERIC_DATE = (
    r"(?:^|\s)(?P<first>[0-9]{1,2})(?P<mark>[/.-])(?P<second>[0-9]{1,2})[/.-](?P<third>[0-9]{4}|[0-9]{2})(?:\b|T)"
)
_PLAUSIBLE = (6e8, 4e9)  # 1989 to 2096, in Unix seconds
_SPREADSHEET_1970 = 25_569


def read_times(rows: pl.DataFrame, time_format: str | None, source: Path) -> pl.Series:
    """The `time` column, null where it is unreadable. With a zone, in the cell or in `zone`, times become UTC."""
    rows = rows.select("row", "zone", text="time", time=pl.lit(None, pl.Datetime("us")))
    if time_format:
        rows = rows.with_columns(time=_first_fit(rows["text"].str.normalize("NFKC"), _forms(time_format)))
        if "%z" in time_format:  # what was read is in UTC already
            rows = rows.with_columns(zone=pl.when(pl.col("time").is_null()).then("zone"))
    if not rows["time"].count():
        rows = rows.with_columns(time=_first_fit(rows["text"], _ISO))
        rest = (rows["time"].is_null() & rows["text"].is_not_null()).arg_true()
        if len(rest):
            others = _read_others(rows[rest], time_format, source)
            rows = rows.with_columns(rows[name].scatter(rest, others[name]) for name in ("time", "zone"))
    return _in_utc(rows, source)


def _read_others(rows: pl.DataFrame, time_format: str | None, source: Path) -> pl.DataFrame:
    text = pl.col("text")
    rows = rows.with_columns(text.str.normalize("NFKC"))
    rows = rows.with_columns(parts=text.str.extract_groups(_ZONED), number=text.cast(pl.Float64, strict=False))
    local, zone, year = (pl.col("parts").struct.field(name) for name in ("local", "zone", "year"))
    rows = rows.with_columns(
        text=pl.when(pl.col("number").is_null()).then(pl.coalesce(local + year.fill_null(""), text)),
        zone=pl.when(pl.col("number").is_null()).then(pl.coalesce(zone, "zone")),
    )
    times = _first_fit(rows["text"], [*_forms(time_format), *_ISO] if time_format else _ISO)
    rest = rows.filter(times.is_null(), text.is_not_null())
    if rest.height:
        order = _date_order(rest, time_format, source)
        dates = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y", "ymd": "%y-%m-%d"}[order]
        forms = [date + clock for date in ("%Y-%m-%d", dates, dates.replace("Y", "y")) for clock in _CLOCKS]
        dashed = rows["text"].str.replace(r"^(\d+)[/.](\d+)[/.]", "$1-$2-")
        times = times.fill_null(_first_fit(dashed, forms))
        others = {value: _loosely(value, order) for value in rows["text"].filter(times.is_null()).drop_nulls().unique()}
        times = times.fill_null(rows["text"].replace_strict(others, default=None, return_dtype=times.dtype))
    return rows.select("zone", time=pl.lit(times).fill_null(_from_number(pl.col("number"))))


def _first_fit(text: pl.Series, forms: list[str]) -> pl.Series:
    times = pl.Series("time", dtype=pl.Datetime("us")).extend_constant(None, len(text))
    for form in forms:
        rest = (times.is_null() & text.is_not_null()).arg_true()
        if len(rest):
            found = pl.first().str.to_datetime(form, time_unit="us", strict=False).dt.replace_time_zone(None)
            # %Y takes a year of two digits at its word.
            times.scatter(
                rest, text.gather(rest).to_frame().select(pl.when(found.dt.year() > 999).then(found)).to_series()
            )
    return times


def _forms(time_format: str) -> list[str]:
    """Python's format as polars spells it, with the year long or short."""
    form = time_format.replace(".%f", "%.f")
    return [form, form.replace("%Y", "%y")]


def _from_number(number: pl.Expr) -> pl.Expr:
    """Unix seconds or milliseconds, or a spreadsheet's count of days, where that gives a plausible date."""
    readings = [number, number / 1000, ((number - _SPREADSHEET_1970) * 86_400).round()]
    seconds = pl.coalesce(
        pl.when(reading.is_between(*_PLAUSIBLE), reading.median().is_between(*_PLAUSIBLE)).then(reading)
        for reading in readings
    )
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))


def _date_order(rows: pl.DataFrame, time_format: str | None, source: Path) -> str:
    """Which of dmy, mdy and ymd the dates that are all numbers must be."""
    dates = (
        rows.select("row", "text", date=pl.col("text").str.extract_groups(_NUMERIC_DATE)).unnest("date").drop_nulls()
    )
    first, second, third = (pl.col(name).cast(pl.Int32) for name in ("first", "second", "third"))
    # A course's dates differ in their days more than in their years.
    years_first, years_last = (part.n_unique() for part in (first, third))
    short = (pl.col("first").str.len_chars() == 2) & (third <= 31) & (pl.col("mark") != ".")
    fits = dates.select(
        dmy=(second <= 12).all()
        & ~(short.all() & (years_last > 2) & (years_first == 1) & (pl.col("mark") == "-").all()),
        mdy=((first <= 12) & (pl.col("mark") != ".")).all() & (first != second).any(),
        ymd=(short & (second <= 12) & (first > 12)).all() & (years_first <= years_last) & (first != third).any(),
    ).row(0, named=True)
    orders = [order for order, fit in fits.items() if fit]
    if len(orders) == 1:
        return orders[0]
    row, value = dates.filter((first != second) | (first != third)).row(0)[:2]
    doubt = "the year could come first or last" if "ymd" in orders else "day or month could come first"
    cause = "no other date settles it" if orders else "other dates in the file are written both ways"
    raise OktError(
        f"{source}, row {row}: the date {value!r} is ambiguous: {doubt}, and {cause}. "
        + (f"log.time_format is {time_format!r}, which does not fit it. " if time_format else "")
        + 'Set log.time_format, as "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M" or "%y-%m-%d %H:%M".'
    )


def _loosely(value: str, order: str) -> datetime | None:
    try:
        time = parser.parse(
            value,
            default=datetime.min,
            dayfirst=order == "dmy" and bool(re.search(_NUMERIC_DATE, value)),
            yearfirst=order == "ymd",
            tzinfos=lambda _, offset: offset or 0,
        )
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).replace(tzinfo=None) if time.year > 1 else None
    except ValueError, ArithmeticError:
        return None


def _in_utc(rows: pl.DataFrame, source: Path) -> pl.Series:
    times = rows["time"].clone()
    zones = rows.with_row_index("at").drop_nulls(["time", "zone"]).group_by("zone", maintain_order=True).agg("at")
    for zone, at in zip(zones["zone"], zones["at"], strict=True):
        if (utc := to_utc(times.gather(at), zone)) is not None:
            times.scatter(at, utc)
        elif zones.height > 1:  # one zone throughout cannot upset the order, so its times stay as they are written
            raise OktError(
                f"{source}, row {rows['row'][at[0]]}: the time zone {zone!r} is unknown or has several meanings. "
                "Write it as an offset, such as +05:30."
            )
    return times
