"""The model folder: all that prediction needs, as safetensors, JSON and Parquet."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import Self

import polars as pl
from safetensors import SafetensorError

from okt_core.errors import OktError
from okt_core.files import read_json, write_json, write_table
from okt_core.logs.settings import SplitSettings
from okt_core.predictor.settings import PredictorSettings
from okt_core.settings import Language

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ANSWERS = "answers.parquet"
PROBLEMS = "problems.parquet"
MEMBERS = "members.parquet"
FORECASTERS = "forecasters"
NOTICE = (
    "This folder holds training students' programs, without comments or ids, and one-way hashes of their ids. "
    "Share it only with people who may see the log."
)


@dataclass(frozen=True)
class Manifest:
    language: Language
    seed: int
    predictor: PredictorSettings
    split: SplitSettings  # only how histories are filtered and cut is kept
    salt: str  # of the hashed ids

    def save(self, folder: Path) -> None:
        histories = {name: getattr(self.split, name) for name in ("attempts", "keep_unparsed", "max_length")}
        head = {"format_version": FORMAT_VERSION, "holds_training_answers": True, "notice": NOTICE}
        write_json(head | asdict(self) | {"split": histories}, folder / MANIFEST)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            stored = read_json(folder / MANIFEST)
            if stored["format_version"] > FORMAT_VERSION:
                raise OktError(
                    f"{folder} is a model of format {stored['format_version']}, and this release of OKT reads up to "
                    f"format {FORMAT_VERSION}. Upgrade OKT."
                )
            settings = PredictorSettings(**stored["predictor"]), SplitSettings(**stored["split"])
            return cls(stored["language"], stored["seed"], *settings, stored["salt"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise OktError(
                f"{folder} is not a model folder: its {MANIFEST} cannot be read ({error}). "
                "A workspace keeps its model in data/models/okt."
            ) from None

    def hashed(self, student_ids: Iterable[str]) -> pl.Series:
        """Enough to tell whether a given student was trained on. Nothing ties a hash to that student's answers."""
        key = self.salt.encode()
        hashes = [hashlib.blake2b(student.encode(), key=key, digest_size=8).hexdigest() for student in student_ids]
        return pl.Series("member", hashes, pl.String)


@contextmanager
def intact(folder: Path) -> Iterator[None]:
    """Around anything that reads the folder's files."""
    try:
        yield
    except (OSError, JSONDecodeError, SafetensorError, pl.exceptions.ComputeError) as error:
        raise OktError(f"The model in {folder} is incomplete or damaged: {error}") from None


def write_folder(
    folder: Path,
    manifest: Manifest,
    answers: pl.DataFrame,
    problems: pl.DataFrame,
    members: Iterable[str],
    networks: Iterable[Path],
) -> None:
    """Everything but the forecasters, which are fitted with the help of the rest."""
    manifest.save(folder)
    write_table(answers, folder / ANSWERS)
    write_table(problems, folder / PROBLEMS)
    write_table(manifest.hashed(members).sort().to_frame(), folder / MEMBERS)
    for source in networks:
        shutil.copytree(source, folder / source.name, copy_function=shutil.copyfile)
