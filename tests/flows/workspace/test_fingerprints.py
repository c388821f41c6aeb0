import shutil
from pathlib import Path

import pytest

from flows.workspace.creation import TEMPLATE
from flows.workspace.fingerprints import fingerprints, write_fingerprints
from flows.workspace.graph import declared_stages
from okt_core import layout
from okt_core.errors import OktError
from okt_core.params import check_params
from okt_core.trajectories.layout import METRICS as TRAJECTORY_METRICS

SOURCES = {
    "stages/train.py": "from core.models import net\n",
    "stages/report.py": "lazy from core.pages.html import render\n",
    "models/net.py": "import torch\ndef run():\n    if True:\n        import core.shared\n",
    "models/unused.py": "",
    "pages/html.py": "from core.shared import x\nfolder = __file__\n",
    "pages/templates/page.html": "",
    "shared.py": "import core.models.net\n",
}


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("stages/train.py", {"train"}),
        ("shared.py", {"train", "report"}),
        ("pages/html.py", {"report"}),
        ("pages/templates/page.html", {"report"}),
        ("models/unused.py", set()),
        ("pages/__pycache__/html.pyc", set()),
    ],
)
def test_an_edit_changes_the_stages_that_reach_it_and_a_move_changes_none(tmp_path, edited, expected):
    before, after = tmp_path / "before/core", tmp_path / "after/core"
    for name, text in SOURCES.items():
        (before / name).parent.mkdir(parents=True, exist_ok=True)
        (before / name).write_text(text)
    shutil.copytree(before, after)
    (after / edited).parent.mkdir(exist_ok=True)
    (after / edited).write_text(SOURCES.get(edited, "") + "edited = 1\n")
    assert {stage for stage, _ in fingerprints(after).items() - fingerprints(before).items()} == expected


def test_a_checkout_with_crlf_has_the_same_fingerprints(tmp_path):
    for ending in ("\n", "\r\n"):
        for name, text in SOURCES.items():
            (file := tmp_path / str(len(ending)) / "core" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text + "\n", newline=ending)
    assert fingerprints(tmp_path / "1/core") == fingerprints(tmp_path / "2/core")


def fingerprinted(**params):
    write_fingerprints(check_params(params, "the test"), declared_stages(TEMPLATE))
    return {file.name: file.read_text() for file in layout.FINGERPRINTS.iterdir()}


@pytest.mark.parametrize(
    ("file", "params", "stage"),
    [
        (TRAJECTORY_METRICS, {}, "report"),
        (layout.BACKTEST / "backtest.json", {}, "report"),
        (Path("exports/tonight.csv"), {"log": {"path": "exports"}}, "ingest"),
        (Path("prompts.csv"), {"log": {"path": "log.csv"}}, "ingest"),
        (Path("gpt2/model.safetensors"), {"generator": {"backbone": "gpt2"}}, "pretrain_gpt"),
        (layout.RAW / "corpus.jsonl", {"generator": {"corpus": "data/raw/corpus.jsonl"}}, "pretrain_gpt"),
    ],
)
def test_a_file_that_dvc_does_not_watch_makes_its_reader_run_again(tmp_path, monkeypatch, file, params, stage):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").touch()
    for text in ("made", "changed"):
        before = fingerprinted(**params)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        assert {name for name, _ in fingerprinted(**params).items() - before.items()} == {stage}


def test_a_generator_cannot_start_from_the_model_that_it_replaces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OktError, match="each run replaces data/models/okt"):
        fingerprinted(generator={"start_from": "data/models/okt"})


def test_editing_a_tracer_of_ones_own_changes_the_stages_that_run_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    written = []
    for text in ("size = 1", "size = 2"):
        (tmp_path / "own_tracer.py").write_text(text)
        written.append(fingerprinted(tracer={"name": "own_tracer:Mine"}))
    changed = {stage for stage, _ in written[0].items() - written[1].items()}
    assert {"pretrain_kt", "train_okt", "predict"} <= changed and changed.isdisjoint({"embed", "pretrain_gpt"})
