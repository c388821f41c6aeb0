"""Any log, read into the one schema."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import PROMPT_NAMES, find_roles, plain, qualified_problem
from okt_core.logs.cells.scores import decide_full_marks
from okt_core.logs.cohorts import name_cohorts
from okt_core.logs.pooling import oldest_first, pool
from okt_core.logs.prompts import by_problem, list_problems, read_sheet
from okt_core.logs.readers.code import Beside
from okt_core.logs.readers.exports import CODE_REPLACED, Export, type_rows, with_scores
from okt_core.logs.readers.finding import find_files, read_exports, read_one
from okt_core.logs.readers.sources import on_disk
from okt_core.logs.readers.tables import as_text, read_table
from okt_core.logs.schema import Log
from okt_core.logs.settings import LogSettings
lazy from okt_core.params import check_section

_BLANK_BY_CHANCE = 20


class Reading(NamedTuple):
    log: Log
    full_marks: float | None  # the scale that was inferred for scores with no maximum, if there were any
    exports: list[Export]
    rows: pl.DataFrame  # every row of every export, with its cells both as written and as read


def read_log(source: Any, **settings: Any) -> Log:
    """Read a path, a list of paths, or a polars or pandas frame. The keywords are those under `log:` in params.yaml.

    `prompts` may be a frame too. `source` may also be a whole `LogSettings`.
    """
    if settings.get("split_file"):
        raise OktError('A log holds no split. Give the file to `fit`, as settings={"log.split_file": FILE}.')
    frame, sheet = _as_frame(source), _as_frame(settings.get("prompts"))
    given = vars(source) if isinstance(source, LogSettings) else {"path": [] if frame is not None else source}
    keywords = settings if sheet is None else settings | {"prompts": None}
    return read_fully(check_section(LogSettings, given | keywords, "read_log"), frame=frame, sheet=sheet).log


def from_frame(frame: pl.DataFrame, prompts: pl.DataFrame | None = None) -> Log:
    """A log from a table in memory, whose columns are recognised as a file's would be."""
    return read_log(frame, prompts=prompts)


def read_fully(
    settings: LogSettings,
    earlier: Log | None = None,
    full_marks: float | None = None,
    frame: pl.DataFrame | None = None,
    sheet: pl.DataFrame | None = None,
) -> Reading:
    """`earlier` and `full_marks` are from the last reading of a log that grows, whose ids and scale must stand."""
    exports, sheets = _gather(settings, frame, find_sheets=sheet is None and not settings.prompts)
    typed = [oldest_first(type_rows(export, settings)) for export in exports]
    cohorts = name_cohorts([export.path for export in exports], typed)
    rows = pl.concat(
        rows.with_columns(pl.col("cohort").fill_null(cohort), export=pl.lit(index))
        for index, (cohort, rows) in enumerate(zip(cohorts, typed, strict=True))
    )
    if earlier and not rows["student_id"].is_in(earlier.submissions["student_id"].unique().implode()).any():
        earlier, full_marks = None, None  # another course
    rows = _with_problem_ids(rows, earlier)
    rows = _with_earlier_code(rows, earlier) if earlier else rows
    rows = _with_maxima(rows, settings.max_score) if isinstance(settings.max_score, dict) else rows
    full_marks = decide_full_marks(rows, full_marks)
    rows = with_scores(rows, full_marks)
    _check_readable(rows, settings.max_unreadable)
    submissions, set_aside = pool(rows)
    if submissions.height > _BLANK_BY_CHANCE and not submissions["code"].str.contains(r"\S").any():
        raise OktError(f"{exports[0].path} holds no code: every cell of {exports[0].columns['code']!r} is blank.")

    known = rows.select("problem_id", "problem", "assignment").drop_nulls("problem").unique()
    sheets |= {} if sheet is None else {Path("the prompts"): sheet}
    prompts = [read_sheet(table, path, known) for path, table in sheets.items()]
    if settings.prompts and prompts[0].join(known, on="problem_id", how="semi").is_empty():
        raise OktError(
            f"{settings.prompts} names none of the log's problems, such as {submissions['problem_id'][0]!r}."
        )
    logged = by_problem(
        rows.select("problem_id", "prompt", "concepts").filter(
            pl.any_horizontal(pl.col("prompt", "concepts").is_not_null())
        )
    )
    return Reading(Log(submissions, list_problems(submissions, prompts, logged), set_aside), full_marks, exports, rows)


def _as_frame(source: Any) -> pl.DataFrame | None:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return as_text(source.lazy().collect())
    if hasattr(source, "iloc"):  # pandas, which is not imported for this
        return as_text(pl.from_pandas(source, include_index=any(source.index.names)))
    return None


def _gather(
    settings: LogSettings, frame: pl.DataFrame | None, find_sheets: bool
) -> tuple[list[Export], dict[Path, pl.DataFrame]]:
    """The exports, and the prompt sheets."""
    if frame is None and not settings.paths:
        raise OktError("log.path names no log.")
    exports = [] if frame is None else [read_one(frame, Path("the frame"), Beside(), settings)]
    headings = set() if frame is None else set(frame.drop("row").columns)
    sheets = {}
    for root in dict.fromkeys(settings.paths):
        with ExitStack() as opened:
            found = find_files(root, opened)
            more, their_headings = read_exports(root, found, settings)
            exports, headings = exports + more, headings | their_headings
            for file in found.sheets if find_sheets else []:
                table = read_table(file, PROMPT_NAMES, settings.encoding)
                if find_roles(table.columns, PROMPT_NAMES).keys() >= {"problem", "prompt"}:
                    sheets[file.path] = table
    if settings.prompts:
        sheets[Path(settings.prompts)] = read_table(on_disk(Path(settings.prompts)), PROMPT_NAMES, settings.encoding)
    # Pooled exports may differ in their headings, but one that none of them has is a slip.
    for role, heading in settings.columns.items():
        if heading and plain(heading) not in map(plain, headings):
            raise OktError(f"log.columns.{role} is {heading!r}, but the log's columns are {sorted(headings)}.")
    return exports, sheets


def _with_problem_ids(rows: pl.DataFrame, earlier: Log | None) -> pl.DataFrame:
    """As hw2/q1 wherever there are assignments, so that no id changes when a later assignment uses q1 again."""
    assignment, unique = pl.col("assignment"), pl.col("unique_ids")
    if not rows["assignment"].count():
        return rows
    # ProgSnap2 promises ids that are unique as they are, which holds until a student meets one in two assignments.
    met = rows.select("student_id", "cohort", "problem", "assignment", unique).filter(unique).drop_nulls().unique()
    if not met.drop("assignment").is_duplicated().any():
        rows = rows.with_columns(assignment=pl.when(~unique).then(assignment))
    rows = rows.with_columns(problem_id=qualified_problem())
    if earlier is None:
        return rows
    # A problem that the earlier log knew without its assignment keeps that id, wherever those students first met it.
    exercise, known = pl.struct("student_id", "problem"), earlier.submissions.rename({"problem_id": "problem"})
    met_first = assignment.eq_missing(assignment.first().over(exercise, order_by=["moment", "export", "row"]))
    had_bare_id = exercise.is_in(known.select(exercise.unique()).to_series().implode())
    rows = rows.with_columns(keeps=had_bare_id & met_first & ~pl.col("problem_id").is_in(known["problem"].implode()))
    keeps = pl.col("keeps").any().over("problem", assignment)
    return rows.with_columns(problem_id=pl.when(keeps).then("problem").otherwise("problem_id")).drop("keeps")


def _with_earlier_code(rows: pl.DataFrame, earlier: Log) -> pl.DataFrame:
    """Gradescope exports only the latest code. What an earlier export had is kept, so histories build up."""
    if CODE_REPLACED not in rows["reason"]:
        return rows
    key = ["student_id", "problem_id", "time"]
    known = earlier.submissions.select(*key, known="code").unique(key, keep="last")
    rows = rows.join(known, key, "left", maintain_order="left")
    found = pl.col("reason").eq_missing(CODE_REPLACED) & pl.col("known").is_not_null()
    return rows.with_columns(
        code=pl.when(found).then("known").otherwise("code"),
        **{name: pl.when(~found).then(name) for name in ("reason", "unreadable")},
    ).drop("known")


def _with_maxima(rows: pl.DataFrame, maxima: dict[str, float]) -> pl.DataFrame:
    given = pl.coalesce(pl.col(name).replace_strict(maxima, default=None) for name in ("problem_id", "problem"))
    rows = rows.with_columns(pl.col("maximum").fill_null(given))
    if (
        lacking := rows.drop_nulls("problem_id").filter(pl.col("maximum", "reason").is_null(), pl.col("points") > 0)
    ).height:
        raise OktError(f"log.max_score gives no maximum for {', '.join(lacking['problem_id'].unique().sort())}.")
    return rows


def _check_readable(rows: pl.DataFrame, share: float) -> None:
    """Unreadable rows are seldom a fair sample: they may be all of the failures."""
    unreadable = pl.col("unreadable")
    files = rows.group_by("file", maintain_order=True).agg(
        bad=unreadable.count(), total=unreadable.count() + pl.col("reason").null_count()
    )
    for file, bad, total in files.filter(pl.col("bad") > share * pl.col("total")).iter_rows():
        faults = rows.filter(pl.col("file") == file, unreadable.is_not_null()).sort("row")
        causes = []
        for (cause,), group in faults.group_by("unreadable", maintain_order=True):
            cell = group["written" if "score" in cause else "as_written"][0] if "readable" in cause else None
            causes.append(f"{group.height:,} with {cause} (row {group['row'][0]}{f': {cell[:60]!r}' if cell else ''})")
        raise OktError(
            f"{file}: {bad:,} of {total:,} rows cannot be read: {'; '.join(causes)}. "
            "Training on the rest could mislead. Mend them, or see log.columns, log.time_format and log.max_score. "
            "To go on without them, raise log.max_unreadable."
        )
