"""Which exports are parts of one run of a course, and what each run is called."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

SOLE_COHORT = "all"
LONGEST_BREAK = timedelta(days=60)  # within one run of a course
_SUFFIXES = re.compile(r"(\.[a-z]+\d?)+$", re.IGNORECASE)
_DATE = r"[-_ ]?20\d\d-?[01]\d-?[0-3]\d([-_T ]\d[-\d:]*)?"
_UNIT = r"(?<![a-z])(week|wk|day|night|lab|hw|homework|assignment|quiz|part|unit)[-_ ]?\d+"
_PART = re.compile(rf"^(data|train|test|maintable)$|{_DATE}|[-_ ]?{_UNIT}", re.IGNORECASE)


@dataclass
class _Run:
    name: str
    folder: Path
    students: set[str]
    problems: set[str]
    start: datetime | None
    end: datetime | None

    def goes_on_as(self, later: _Run) -> bool:
        if self.end and later.start and later.start - self.end > LONGEST_BREAK:
            return False
        shared = len(self.students & later.students)
        # A few who take the same problems again are retaking the course.
        most = 2 * shared > min(len(self.students), len(later.students))
        # Where each problem has a file of its own, two small ones may share no student by chance.
        related = shared > 0 or (len(later.problems) == 1 and later.folder == self.folder)
        return most or (related and self.problems.isdisjoint(later.problems))


def name_cohorts(paths: list[Path], exports: list[pl.DataFrame]) -> list[str]:
    """For each export, the cohort of its rows that state none."""
    if len(paths) == 1:
        return [SOLE_COHORT]
    students = [set(rows["student_id"].drop_nulls().unique()) for rows in exports]
    parts = [
        _Run(
            name,
            path.parent,
            theirs,
            set(rows["problem_id"].unique()),
            *rows.select(start=pl.min("time"), end=pl.max("time")).row(0),
        )
        for name, path, theirs, rows in zip(_names(paths, students), paths, students, exports, strict=True)
    ]
    runs: list[_Run] = []
    for part in sorted(parts, key=lambda part: part.start or datetime.max):
        run = next((run for run in reversed(runs) if run.name == part.name or run.goes_on_as(part)), None)
        if run is None:
            runs.append(part)
            continue
        part.name, run.end = run.name, max(filter(None, (run.end, part.end)), default=None)
        run.students |= part.students
        run.problems |= part.problems
    return [part.name if len(runs) > 1 else SOLE_COHORT for part in parts]


def activity_name(path: Path) -> str:
    """The name of a zip or folder, less what a later download of the same thing would add."""
    return re.sub(rf"{_DATE}$| \(\d+\)$", "", re.sub(r"(?i)\.zip$", "", path.resolve().name)) or path.name


def _names(paths: list[Path], students: list[set[str]]) -> list[str]:
    """What tells the paths apart. The parts of one release, and the weeks or dated copies of one log, get one name."""
    common = os.path.commonpath([path.resolve() for path in paths])
    words = [
        [_PART.sub("", _SUFFIXES.sub("", part)) for part in path.resolve().relative_to(common).parts] for path in paths
    ]
    owners: dict[str, set[str]] = defaultdict(set)
    for parts, theirs in zip(words, students, strict=True):
        for part in parts:
            owners[part] |= theirs
    # A file or folder that is one student's is named after them, and cohorts' names get published.
    several = len(set().union(*students)) > 1
    usable = {part for part, theirs in owners.items() if part and (len(theirs) > 1 or not several)}
    return ["/".join(dict.fromkeys(part for part in parts if part in usable)) or "unnamed" for parts in words]
