"""Any log, read into the one schema."""

import re
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from okt_core import layout
from okt_core.errors import OktError
from okt_core.logs.columns import PROMPT_NAMES, find_roles
from okt_core.logs.exports import log_names, looks_like_a_log, read_export
from okt_core.logs.pooling import SOLE_COHORT, pool
from okt_core.logs.progsnap import is_named
from okt_core.logs.prompts import list_problems, read_sheet
from okt_core.logs.schema import Log
from okt_core.logs.settings import LogSettings
from okt_core.logs.sources import File, list_files, on_disk
from okt_core.logs.tables import KINDS, as_text, read_table

WHERE_TO_DOWNLOAD = (
    "For CodeWorkout, sign in to DataShop (the account is free), download S19_All_Release_2_10_22.zip or "
    "F19_Release_All_05_23_22.zip from https://pslcdatashop.web.cmu.edu/Files?datasetId=3458, and name the zip as it is."
)
_NOT_A_COHORT = re.compile(r"^(data|train|test|maintable)$|[-_ ]?\d{4}-?\d\d-?\d\d([-_T ]\d[-\d:]*)?", re.IGNORECASE)


def read_log(settings: LogSettings) -> Log:
    exports, nearby = [], []
    with ExitStack() as opened:
        for root in settings.paths:
            if not root.exists():
                raise OktError(f"There is no log at {root}. {WHERE_TO_DOWNLOAD}")
            files = list_files(root, opened)
            if root.is_file():
                nearby += [on_disk(path) for path in sorted(root.parent.iterdir()) if path.is_file()]
            exports += _read_exports(root, files, settings, opened)
            nearby += files
        submissions, set_aside = pool(exports)
        sheets = _given_sheet(settings, submissions) if settings.prompts else _found_sheets(nearby, settings)
    return Log(submissions, list_problems(submissions, sheets), set_aside)


def from_frame(frame: pl.DataFrame, prompts: pl.DataFrame | None = None) -> Log:
    """A log from a table in memory, whose columns are recognised as a file's would be."""
    rows = read_export(as_text(frame), File(Path("the frame"), bytes), [], LogSettings())
    submissions, set_aside = pool([(SOLE_COHORT, rows)])
    sheets = [] if prompts is None else [read_sheet(as_text(prompts), "the prompts")]
    return Log(submissions, list_problems(submissions, sheets), set_aside)


def _read_exports(
    root: Path, files: list[File], settings: LogSettings, opened: ExitStack
) -> list[tuple[str, pl.DataFrame]]:
    named = [file.path for file in files] == [root]
    tables = files if named else _candidates(root, files)
    if named and is_named(files[0], "maintable"):
        files = list_files(root.parent, opened)
    exports = []
    for file in tables:
        table = read_table(file, log_names(settings), settings.encoding)
        if len(tables) == 1 or is_named(file, "maintable") or looks_like_a_log(table, settings):
            exports.append((_export_name(file.path, root), read_export(table, file, files, settings)))
    if not exports:
        raise OktError(
            f"{root} holds no log: no ProgSnap2 MainTable.csv, and no table with columns for the student, problem and "
            "code. Name the table itself to see which column is missing."
        )
    return exports


def _candidates(root: Path, files: list[File]) -> list[File]:
    """The tables in a folder or zip that may be logs. A simulated course is never pooled with what lies around it."""
    datasets = {file.path.parent for file in files if is_named(file, "maintable")}
    tables = [file for file in files if file.kind in KINDS and not _may_be_prompts(file)]
    return [
        file
        for file in tables
        if (is_named(file, "maintable") or datasets.isdisjoint(file.path.parents))
        and not (root in layout.SIMULATED.parents and layout.SIMULATED in file.path.parents)
    ]


def _export_name(path: Path, root: Path) -> str:
    """The cohort that an export's path suggests. Parts of one release, and dated copies of one log, share it."""
    parts = [root.name, *path.relative_to(root).parts]
    names = [_NOT_A_COHORT.sub("", re.sub(r"(\.[a-zA-Z]+)+$", "", part)) for part in parts]
    return "/".join(filter(None, names[1:])) or names[0] or SOLE_COHORT


def _may_be_prompts(file: File) -> bool:
    return file.kind in KINDS and bool(re.search(r"prompts\b|^problems?\.", file.path.name, re.IGNORECASE))


def _found_sheets(files: list[File], settings: LogSettings) -> list[pl.DataFrame]:
    tables = {file.path: read_table(file, PROMPT_NAMES, settings.encoding) for file in files if _may_be_prompts(file)}
    return [
        read_sheet(table, path)
        for path, table in tables.items()
        if find_roles(table.columns, PROMPT_NAMES).keys() >= {"problem", "prompt"}
    ]


def _given_sheet(settings: LogSettings, submissions: pl.DataFrame) -> list[pl.DataFrame]:
    file = on_disk(Path(settings.prompts or ""))
    sheet = read_sheet(read_table(file, PROMPT_NAMES, settings.encoding), file.path)
    if sheet.join(submissions, on="problem_id", how="semi").is_empty():
        raise OktError(f"{file.path} names none of the log's problems, such as {submissions['problem_id'][0]!r}.")
    return [sheet]
