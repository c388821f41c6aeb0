"""The stages that a workspace's dvc.yaml files declare, read without the cost of importing DVC."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from okt_core import layout
from okt_core.errors import OktError

MAIN_PIPELINE = Path("dvc.yaml")
PIPELINES = (MAIN_PIPELINE, Path("trajectories/dvc.yaml"))
LOCKS = [pipeline.with_suffix(".lock") for pipeline in PIPELINES]
# With the code and the DVC remote, these small files determine a run. They hold settings and hashes only.
POINTERS = [*(lock.as_posix() for lock in LOCKS), "data/*.dvc", "data/corpus/*.dvc"]
RUN_FILES = [layout.PARAMS.as_posix(), *POINTERS]
CORPUS = Path("data/corpus")
REMOTE_FOLDERS = Path(".remotes")
FINGERPRINT = "fingerprint"
# A release that changes the graph raises this and dvc.yaml's `meta.graph`, and keeps the last one under earlier/.
GRAPH_VERSION = 2

type Stages = Mapping[str, dict[str, Any]]


def declared_stages(root: Path = Path()) -> dict[str, dict[str, Any]]:
    """Each stage's entry by name, in the order of the files."""
    return {
        name: entry.get("do", entry)
        for pipeline in PIPELINES
        if (root / pipeline).exists()
        for name, entry in read_yaml(root / pipeline)["stages"].items()
    }


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        return YAML(typ="safe").load(path) or {}
    except YAMLError as error:
        raise OktError(f"{path} is not valid YAML: {error}") from None


def graph_version(stages: Stages) -> int:
    return stages[FINGERPRINT].get("meta", {}).get("graph", 1) if FINGERPRINT in stages else GRAPH_VERSION


def persistent(entry: Mapping[str, Any]) -> list[Path]:
    """The outputs that a stage reads back on its next run, and so cannot make again from its inputs."""
    outs = [out for out in entry.get("outs", []) if isinstance(out, dict)]
    kept = [Path(path) for out in outs for path, options in out.items() if options.get("persist")]
    return [path for path in kept if path != layout.FINGERPRINTS]


def matching(patterns: list[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(Path().glob(pattern))]
