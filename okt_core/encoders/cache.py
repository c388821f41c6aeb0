"""Vectors kept between runs, in a Parquet file for each encoder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from okt_core.encoders.published import vector_table, vectors_for
from okt_core.files import write_table
from okt_core.training.checkpoints import PACKAGE, digest

KEY = "key"


def cache_file(folder: Path, identity: str) -> Path:
    """Named for the source code too, since the same weights give other vectors after a change to a parser."""
    sources = sorted(file for part in ("encoders", "syntax") for file in (PACKAGE / part).glob("*.py"))
    return folder / f"{digest([identity, *sources])}.parquet"


def cached(file: Path | None, keys: pl.Series, size: int, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A vector for each key. `compute` is given one position in `keys` for each key that `file` lacks.

    The file is replaced by a rename, so readers always see a whole one. Two writers at once can only lose each
    other's additions, which are then computed again.
    """
    keys = keys.cast(pl.String).alias(KEY)
    known = vector_table(keys.clear(), np.empty((0, size), np.float32))
    if file:
        known = read(file, known)
    new = np.flatnonzero(keys.is_first_distinct() & ~keys.is_in(known[KEY].implode()))
    if len(new):
        known = pl.concat([known, vector_table(keys.gather(new), compute(new))])
        if file:
            write_table(known, file)
    return vectors_for(known, keys)


def read(file: Path, empty: pl.DataFrame) -> pl.DataFrame:
    try:
        return pl.read_parquet(file.read_bytes())  # in one go, as the file may be replaced at any moment
    except (FileNotFoundError, pl.exceptions.ComputeError):
        return empty


def keep_only(file: Path, keys: pl.Series) -> None:
    """Forget all other keys, and the other encoders' files in the same folder."""
    for other in set(file.parent.glob("*.parquet")) - {file}:
        other.unlink(missing_ok=True)
    if file.exists():
        wanted = pl.col(KEY).is_in(keys.implode())
        if not pl.scan_parquet(file).select(wanted.all()).collect().item():
            write_table(pl.read_parquet(file).filter(wanted), file)
