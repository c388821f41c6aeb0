import importlib
import inspect
import re
from pathlib import Path

import pytest

from flows.workspace.creation import TEMPLATE
from flows.workspace.fingerprints import fingerprints
from flows.workspace.graph import CORPUS, FINGERPRINT, declared_stages
from okt_core import layout

STAGES = {name: entry for name, entry in declared_stages(TEMPLATE).items() if name != FINGERPRINT}


def test_every_stage_module_is_in_the_graph():
    assert set(STAGES) == set(fingerprints())


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_its_code_and_on_the_sections_that_it_takes(name):
    entry, run = STAGES[name], importlib.import_module(f"okt_core.stages.{name}").run
    assert entry["cmd"] == f"okt stage {name}"
    assert layout.FINGERPRINTS / name in map(Path, entry["deps"])
    assert set(entry.get("params", [])) == set(inspect.signature(run).parameters)


def test_a_new_export_reaches_training_only_through_the_snapshot():
    def readers(*paths):
        return {name for name, entry in STAGES.items() if set(paths) & set(map(Path, entry["deps"]))}

    assert readers(layout.RAW, layout.LIVE) == {"ingest", "snapshot", "embed", "predict", "report"}
    assert readers(layout.EMBEDDINGS, layout.NEXT) == {"report"}


def test_a_local_backbone_travels_to_the_worker_of_each_stage_that_reads_one():
    for entry in STAGES.values():
        if any(key.endswith(".backbone") for key in entry.get("meta", {}).get("path_params", [])):
            assert CORPUS in map(Path, entry["deps"])


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_every_path_that_it_names(name):
    entry, source = STAGES[name], inspect.getsource(importlib.import_module(f"okt_core.stages.{name}"))
    listed = [item for kind in ("deps", "outs", "metrics", "plots") for item in entry.get(kind, [])]
    listed += entry.get("meta", {}).get("optional_deps", [])
    declared = [Path(item if isinstance(item, str) else next(iter(item))) for item in listed]
    for constant in re.findall(r"\blayout\.([A-Z_]+)", source):
        path = getattr(layout, constant)
        if not path.is_relative_to(layout.SCRATCH):
            assert any(path.is_relative_to(each) or each.is_relative_to(path) for each in declared), constant
