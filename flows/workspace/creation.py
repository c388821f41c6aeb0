"""`okt init`: a folder with git, DVC, the graph and its parameters, in which `dvc repro` runs."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy from dvc.repo import Repo

from flows.workspace.configuration import check_orchestration, read_document, write_document
from flows.workspace.fingerprints import tracer_file
from flows.workspace.git import git
from flows.workspace.graph import CORPUS, PIPELINES, REMOTE_FOLDERS, declared_stages
from flows.workspace.withdrawals import withdrawn_around
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import copy
from okt_core.logs.check import require_trainable
from okt_core.logs.exclusions import NOT_YET, without
from okt_core.logs.readers.finding import find_files
from okt_core.logs.reading import read_log
from okt_core.logs.roster import read_assigned
from okt_core.params import check_params, merge, read_preset
from okt_core.syntax.inference import infer_language

PACKAGE = Path(__file__).parent
# A wheel carries copies of the files that a clone has at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parents[1]
TEMPLATE_FILES = (*PIPELINES, Path(".dvcignore"), Path("data/.gitignore"))
REMOTES = ("storage", "embeddings")


def create_workspace(
    folder: Path,
    data: Sequence[Path] = (),
    prompts: Path | None = None,
    split: Path | None = None,
    preset: str = "default",
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """Make a workspace on a copy of `data`, or on the simulated course if there is none."""
    folder = folder.resolve()
    # A ProgSnap2 main table is nothing without the code states beside it.
    data = [path.resolve().parent if path.stem.lower() == "maintable" else path.resolve() for path in data]
    inputs = {key: path.resolve() for key, path in {"prompts": prompts, "split_file": split}.items() if path}
    check_paths(folder, [*data, *inputs.values()])

    document = read_document(TEMPLATE / layout.PARAMS)
    merge(document, read_preset(preset))
    merge(document, overrides or {})
    params = check_params(document, "settings")
    check_orchestration(params, declared_stages(TEMPLATE))
    tracer_file(params.tracer.name)
    if not data:
        if inputs or params.language != "java":
            raise OktError(
                "--prompts, --split and --language need --data. Without it, the course is simulated, in Java."
            )
        return build(folder, document, {}, [])

    settings = replace(params.log, path=data, prompts=inputs.get("prompts"), split_file=inputs.get("split_file"))
    log = read_log(settings)
    withdrawn = withdrawn_around(log, *data)
    submissions = without(log, withdrawn).submissions
    document["language"] = infer_language(submissions, params.language if "language" in (overrides or {}) else None)
    require_trainable(submissions, params.split, read_assigned(settings, log.submissions["student_id"].unique()))

    copies = places([*data, *(sheet for path in data if not prompts for sheet in sheets_beside(path))])
    paths = [copies[path].as_posix() for path in data]
    merge(document, {"simulate": [], "log.path": paths if len(paths) > 1 else paths[0]})
    for key, path in inputs.items():
        taken = any(place.is_relative_to(layout.RAW / path.name) for place in copies.values())
        place = copies.setdefault(path, layout.RAW / (f"{key}-{path.name}" if taken else path.name))
        document["log"][key] = place.as_posix()
    build(folder, document, copies, withdrawn)


def sheets_beside(log: Path) -> list[Path]:
    """The files outside a log in which the reader looks for prompts."""
    with ExitStack() as opened:
        return [sheet.path for sheet in find_files(log, opened).sheets if not sheet.path.is_relative_to(log)]


def check_paths(folder: Path, sources: list[Path]) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise OktError(f"{folder} already exists and is not an empty folder. Choose another place for the workspace.")
    for source in sources:
        if folder.is_relative_to(source):
            raise OktError(f"The workspace cannot be inside {source}, which is to be copied into it.")


def places(sources: list[Path]) -> dict[Path, Path]:
    """Where each is copied. They keep the folders that tell them apart, which name cohorts and hold their prompts."""
    common = os.path.commonpath(source.parent for source in sources)
    return {source: layout.RAW / source.relative_to(common) for source in sources}


def build(folder: Path, params: dict[str, Any], copies: dict[Path, Path], withdrawn: list[str]) -> None:
    existed = folder.exists()
    try:
        for file in TEMPLATE_FILES:
            copy(TEMPLATE / file, folder / file)
        for source, place in copies.items():
            copy(source, folder / place)
        if withdrawn:
            (folder / layout.EXCLUDED).write_text("".join(f"{NOT_YET}{each}\n" for each in withdrawn), encoding="utf-8")
        write_document(params, folder / layout.PARAMS)
        (folder / ".gitignore").write_text("/.okt/\n/.remotes/\n/dvc_plots/\n")
        (folder / CORPUS).mkdir()
        (folder / CORPUS / ".gitkeep").touch()
        track(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if existed:
            folder.mkdir(exist_ok=True)
        raise


def track(folder: Path) -> None:
    git("init", "--initial-branch=main", folder=folder)
    logging.getLogger("dvc.repo.init").setLevel(logging.WARNING)  # it would ask the user to commit
    with Repo.init(str(folder)) as repo:
        repo.scm_context.quiet = True
        with repo.config.edit() as config:
            config["core"] = {"analytics": False, "check_update": False, "remote": REMOTES[0]}
            # Absolute, so that a clone on this machine finds them too, where DVC's ASCII-only config allows.
            root = folder if str(folder).isascii() else Path(os.path.relpath(folder))
            config["remote"] = {name: {"url": str(root / REMOTE_FOLDERS / name)} for name in REMOTES}
        if (folder / layout.RAW).exists():
            repo.add(str(folder / layout.RAW))
    git("add", "--all", folder=folder)
    git("commit", "--no-verify", "--message=Start an OKT workspace", folder=folder)
