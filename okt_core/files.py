"""Outputs that appear whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

PARTIAL_PREFIX = ".partial-"


@contextmanager
def whole(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, and move it to `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if draft.is_dir() and target.is_dir():
            shutil.move(target, Path(scratch, f"{target.name}.old"))
        draft.replace(target)


def write_table(table: pl.DataFrame, target: Path, metadata: dict[str, str] | None = None) -> None:
    with whole(target) as draft:
        # One chunk, so that equal tables give equal bytes and DVC skips what follows.
        table.rechunk().write_parquet(draft, metadata=metadata)


def write_json(value: Any, target: Path) -> None:
    with whole(target) as draft:
        draft.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def read_json(source: Path) -> Any:
    return json.loads(source.read_bytes())
