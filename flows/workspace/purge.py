"""`okt purge`: delete every version but the current one, after a student has withdrawn."""

import json
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from dvc.repo import Repo

from flows.workspace.git import git
from flows.workspace.graph import FINGERPRINT, REMOTE_FOLDERS
from flows.workspace.locks import exclusive
from flows.workspace.objects import committed_objects, note_objects, outputs_in
from flows.workspace.runs import LATEST, open_workspace, out_of_date, plan, record_run, stage_name
from flows.workspace.stages import begin_run
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import PARTIAL_PREFIX

REMAINS = f"""Purged. Only the current version is left, here and in the remotes. What this could not reach:
- {layout.RAW} is your export, as you gave it. If it has a withdrawn student's rows, so do its copies in DVC's cache
  and remote. Replace it with an export that lacks them, run `dvc repro`, and purge again.
- Other clones, the workers' included, have caches of their own. Delete them and clone again.
- Reports, models, grid runs and embeddings that were copied or pulled elsewhere, and backups of the remotes."""


def require_current() -> None:
    """An output that is out of date may still hold the student, and it is the one version that a purge keeps."""
    begin_run()
    with open_workspace() as repo:
        others = [stage for stage in repo.index.stages if any(out.exists for out in stage.outs)]
        stages = [stage for stage in {*plan(repo), *others} if stage_name(stage) != FINGERPRINT]
        if stale := sorted(stage.addressing for stage in stages if out_of_date(repo, stage)):
            raise OktError(f"Bring these up to date first, with `dvc repro`: {', '.join(stale)}.")


def purge() -> None:
    with exclusive():
        require_current()
        with open_workspace() as repo:
            # The folders that `okt init` chose keep what they were sent, after a move or a change of remote.
            own = {str(folder): {"url": str(folder.absolute())} for folder in REMOTE_FOLDERS.glob("*/")}
            # Local first, so that a remote which is out of reach leaves the least behind.
            repo.config["remote"] = own | repo.config["remote"]
            remotes = [repo.cloud.get_remote(name) for name in repo.config["remote"]]
            stores = [repo.cache.local, *(remote.odb for remote in remotes)]
            old = ever_held(repo, stores) - {each.value for ids in repo.used_objs().values() for each in ids}
            repo.experiments.remove(all_commits=True)
            remove(leftovers(repo))
            for store in stores:
                if paths := [store.oid_to_path(md5) for md5 in old.intersection(store.all())]:
                    store.fs.remove(paths)
            for place in (repo.cache.legacy, *remotes):
                forget_runs(place.fs, place.fs.join(place.path, "runs"), old)
            site_cache = Path(repo.site_cache_dir)
        remove([site_cache])  # it lists every file that DVC has seen, and an export may name its files for students
        if git("branch", "--list", LATEST):
            with open_workspace() as repo:
                repo.push([stage.addressing for stage in plan(repo)])
            record_run()


def ever_held(repo: Repo, stores: Collection[Any]) -> set[str]:
    """Noted before anything is deleted, so that a purge which stops halfway can be run again."""
    held = note_objects([*committed_objects(), *(repo.cache.local.all() if owns_cache(repo) else [])])
    return note_objects(md5 for folder in held if folder.endswith(".dir") for md5 in files_of(folder, stores))


def files_of(folder: str, stores: Collection[Any]) -> list[str]:
    for store in stores:
        with suppress(FileNotFoundError):
            return [entry["md5"] for entry in json.loads(store.fs.cat_file(store.oid_to_path(folder)))]
    return []


def forget_runs(fs: Any, run_cache: str, old: set[str]) -> None:
    """Delete the entries that would bring back an old output."""
    entries = fs.find(run_cache) if fs.exists(run_cache) else []
    if stale := [entry for entry in entries if outputs_in(fs.cat_file(entry)) & old]:
        fs.remove(stale)


def owns_cache(repo: Repo) -> bool:
    return Path(repo.cache.local.path).resolve().is_relative_to(Path(repo.root_dir).resolve())


def leftovers(repo: Repo) -> list[Path]:
    drafts = Path("data").rglob(f"{PARTIAL_PREFIX}*")
    # The report reads backtest.json, which names nobody.
    backtest = (path for path in layout.BACKTEST.glob("*") if path.name != "backtest.json")
    return [layout.SCRATCH, Path("dvc_plots"), Path(repo.tmp_dir, "exps"), *drafts, *backtest]


def remove(paths: Collection[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
