"""A withdrawal holds for every command that reads the workspace's log, and not only for its stages."""

from contextlib import chdir
from pathlib import Path

from okt_core import layout
from okt_core.logs.exclusions import read_excluded, refuse_unknown
from okt_core.logs.pseudonyms import read_key
from okt_core.logs.schema import Log
from okt_core.stages.ingest import known_before, students_of


def withdrawn_around(log: Log, *places: Path) -> list[str]:
    """The students withdrawn from any workspace that holds one of `places`."""
    starts, withdrawn = [place.resolve() for place in places], set[str]()
    for folder in {folder for start in starts for folder in (start, *start.parents)}:
        if excluded := read_excluded(folder / layout.EXCLUDED):
            with chdir(folder):
                earlier = known_before(excluded, read_key(layout.KEY) if layout.KEY.exists() else b"")
            refuse_unknown(folder / layout.EXCLUDED, students_of(log) | earlier)
            withdrawn.update(excluded)
    return sorted(withdrawn)
