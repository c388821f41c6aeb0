"""Code.org's Hour of Code release, from its folder or its zip."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zipfile import Path as ZipPath

import polars as pl

from okt_core.errors import OktError
from okt_core.syntax.tree import Tree, Unparsable, flatten

Place = Path | ZipPath

FULL_MARKS = 100
ID_MAP = "trajectories/idMap.txt"
SEPARATORS = re.compile(r"[\s,;\"]+")
NUMBER = re.compile(r"-?\d{1,18}")

# The trees are null for an id that trajectories use but that has no file. A score is out of FULL_MARKS, and may be -1.
ASTS = pl.Schema({"ast_id": pl.Int64, "labels": pl.List(pl.String), "parents": pl.List(pl.Int32), "score": pl.Int64})
STUDENTS = pl.Schema({"student_id": pl.String, "ast_ids": pl.List(pl.Int64), "solved_next": pl.Boolean})


@dataclass(frozen=True)
class Release:
    asts: pl.DataFrame
    students: pl.DataFrame  # a student's list of ASTs may be empty


def read_release(path: Path, exercise: str) -> Release:
    with _open_exercise(path, exercise) as folder:
        path_ids = _read_pairs(folder / ID_MAP)
        scores = _read_pairs(folder / "asts/unitTestResults.txt")
        solvers = set(_read_ids(folder / "nextProblem/perfectSet.txt"))
        paths = {key: _read_ids(folder / f"trajectories/{key}.txt") for key in sorted(set(path_ids.values()))}
        used = sorted({ast_id for ast_ids in paths.values() for ast_id in ast_ids})
        asts = [_describe(folder / f"asts/{ast_id}.json", ast_id, scores.get(ast_id)) for ast_id in used]
    students = {
        "student_id": list(map(str, path_ids)),
        "ast_ids": [paths[key] for key in path_ids.values()],
        "solved_next": [student in solvers for student in path_ids],
    }
    return Release(pl.DataFrame(asts, ASTS), pl.DataFrame(students, STUDENTS).sort("student_id"))


@contextmanager
def _open_exercise(path: Path, exercise: str) -> Iterator[Place]:
    if path.is_dir():
        yield _find(path, exercise)
        return
    try:
        with ZipFile(path) as archive:
            yield _find(ZipPath(archive), exercise)
    except (FileNotFoundError, BadZipFile) as error:
        raise OktError(f"{path} is neither a folder nor a sound zip: {error}") from None


def _find(root: Place, exercise: str) -> Place:
    """The exercise's folder: the root itself, or up to three levels below it, as in anonymizeddata/data/hoc18."""
    level = [root]
    for _ in range(4):
        for folder in level:
            if folder.name == exercise and (folder / ID_MAP).is_file():
                return folder
        others = [folder for folder in level if not (folder / ID_MAP).is_file()]
        level = sorted((child for folder in others for child in folder.iterdir() if child.is_dir()), key=str)
    raise OktError(f"{root} holds no {exercise}/{ID_MAP}. Check trajectories.source and trajectories.exercise.")


def _read_text(file: Place) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise OktError(f"{file} is missing from the release.") from None
    except UnicodeDecodeError as error:
        raise OktError(f"{file} is not UTF-8 text: {error}") from None


def _read_rows(file: Place, width: int, header: bool) -> Iterator[tuple[int, list[int]]]:
    """Each line's number and its whole numbers. Blank lines are passed over, and so is a header where one may stand."""
    for number, line in enumerate(_read_text(file).splitlines(), 1):
        cells = [cell for cell in SEPARATORS.split(line) if cell]
        if len(cells) == width and all(map(NUMBER.fullmatch, cells)):
            yield number, list(map(int, cells))
        elif cells and not (header and not any(map(NUMBER.match, cells))):
            raise OktError(f"{file}, line {number}: expected {width} whole number(s), but found {line[:60]!r}.")
        header &= not cells


def _read_ids(file: Place) -> list[int]:
    return [value for _, (value,) in _read_rows(file, 1, header=False)]


def _read_pairs(file: Place) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for number, (key, value) in _read_rows(file, 2, header=True):
        if pairs.setdefault(key, value) != value:
            raise OktError(f"{file}, line {number}: {key} is given {value} here, and {pairs[key]} above.")
    if not pairs:
        raise OktError(f"{file} has no rows.")
    return pairs


def _describe(file: Place, ast_id: int, score: int | None) -> dict[str, object]:
    tree = _read_tree(file)._asdict() if file.exists() else {}
    return {"ast_id": ast_id, **tree, "score": score}


def _read_tree(file: Place) -> Tree:
    try:
        return flatten(json.loads(_read_text(file)), lambda node: (str(node["type"]), node.get("children") or ()))
    except (ValueError, KeyError, TypeError, RecursionError, Unparsable) as error:
        raise OktError(f"{file} is not a tree of nodes with a type and children: {error!r}") from None
