"""Which of the files at a path are exports, and which are prompt sheets."""

import re
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import polars as pl

from okt_core import layout
from okt_core.errors import OktError
from okt_core.logs.readers.code import Beside
from okt_core.logs.readers.exports import Export
from okt_core.logs.readers.flat import log_names, looks_like_a_log, read_flat
from okt_core.logs.readers.graders.registry import find_folders, grader_of, read_folder, read_graded
from okt_core.logs.readers.sources import File, list_files, on_disk
from okt_core.logs.readers.tables import KINDS, is_named, read_table
from okt_core.logs.settings import LogSettings

WHERE_TO_DOWNLOAD = (
    "For CodeWorkout, sign in to DataShop (the account is free), download S19_All_Release_2_10_22.zip or "
    "F19_Release_All_05_23_22.zip from https://pslcdatashop.web.cmu.edu/Files?datasetId=3458, and leave it zipped."
)
_PROMPT_SHEET = re.compile(r"^(?![.~])(.*prompt|(.*table_)?problems?(\.|$))", re.IGNORECASE)
_RECORDS = re.compile(rb"[^\w{]*?(\[\s*\{|\{.*\}\s*\{)")


class Found(NamedTuple):
    tables: list[File]  # which may be logs
    sheets: list[File]  # which may be prompts, nearest first
    files: list[File]  # all that a table may refer to
    folders: dict[Path, ModuleType]  # exports that are not tables, each with its grader


def find_files(root: Path, opened: ExitStack) -> Found:
    if not root.exists():
        raise OktError(f"There is no log at {root}. {WHERE_TO_DOWNLOAD}")
    files = list_files(root, opened)
    if [file.place for file in files] != [root.as_posix()]:
        # A simulated course is never pooled with the real logs that lie around it.
        if root.resolve() in layout.SIMULATED.resolve().parents:
            simulated = root / layout.SIMULATED.resolve().relative_to(root.resolve())
            files = [file for file in files if not file.path.is_relative_to(simulated)]
        folders = find_folders(files)
        # A table that a student handed in is neither a log nor a prompt sheet.
        tables = [file for file in files if file.kind in KINDS and folders.keys().isdisjoint(file.path.parent.parents)]
        return Found(_possible_logs(tables), _possible_sheets(tables) + sheets_beside(root), files, folders)
    dataset = list_files(root.parent, opened) if is_named(files[0], "maintable") else []
    return Found(files, sheets_beside(root), dataset, {})


def read_exports(root: Path, found: Found, settings: LogSettings) -> tuple[list[Export], set[str]]:
    """The exports at `root`, and the headings of their tables."""
    beside, named = Beside(found.files, settings.encoding), [file.path for file in found.tables] == [root]
    exports = [read_folder(grader, path, beside) for path, grader in found.folders.items()]
    files = [file for file in found.tables if named or _holds_rows(file)]
    names = {**log_names(settings), "key": ["hash", "codehash", "codeid"]}  # it may be a table of code
    logs: dict[Path, pl.DataFrame] = {}
    for file in files:
        table = read_table(file, names, settings.encoding)
        alone = len(files) == 1 and not exports
        is_log = alone or is_named(file, "maintable") or grader_of(table) or looks_like_a_log(table, settings)
        (logs if is_log else beside.tables)[file.path] = table
    filled = {path: table for path, table in logs.items() if table.height}  # a quiet night's export has no rows
    exports += [read_one(table, path, beside, settings) for path, table in (filled or logs).items()]
    if not exports:
        raise OktError(
            f"{root} holds no log: no grader's export, no ProgSnap2 MainTable.csv, and no table with columns for the "
            "student, problem and code. Name the table itself to see which column is missing."
        )
    return sorted(exports, key=_natural_order), {
        heading for table in logs.values() for heading in table.drop("row").columns
    }


def read_one(table: pl.DataFrame, source: Path, beside: Beside, settings: LogSettings) -> Export:
    grader = grader_of(table)
    return (
        read_graded(grader, table, source, beside, settings) if grader else read_flat(table, source, beside, settings)
    )


def _natural_order(export: Export) -> list[str]:
    """week2 comes before week10, and export.csv before the browser's next download, export (1).csv."""
    names = (re.sub(r"(\.[A-Za-z]\w*)+$", "", part) for part in export.path.parts)
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in names]


def _holds_rows(file: File) -> bool:
    """A JSON file may be one of settings. A table is an array of records, or has a record on each line."""
    return file.kind != ".json" or bool(_RECORDS.match(file.read()[: 2**20].replace(b"\0", b"")))


def _possible_logs(tables: list[File]) -> list[File]:
    datasets = {file.path.parent for file in tables if is_named(file, "maintable")}
    return [
        file
        for file in tables
        if not _PROMPT_SHEET.match(file.name)
        and (is_named(file, "maintable") or datasets.isdisjoint(file.path.parents))
    ]


def _possible_sheets(files: list[File]) -> list[File]:
    return [file for file in files if _PROMPT_SHEET.match(file.name) and file.kind in KINDS]


def sheets_beside(root: Path) -> list[File]:
    """What may be prompts beside a table or zip, or beside the Data folder of a ProgSnap2 release."""
    folder = root.parent if root.is_file() else root
    folders = [folder, folder.parent] if folder.name == "Data" else [folder]
    return _possible_sheets([on_disk(path) for each in folders for path in sorted(each.iterdir()) if path.is_file()])
