from pathlib import Path

import pytest

from okt_core import layout
from okt_core.training import checkpoints
from okt_core.training.checkpoints import resumable
from okt_core.training.settings import TrainingSettings


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoints, "PACKAGE", Path("source"))
    for file in (Path("source/model.py"), Path("inputs/rows.csv")):
        file.parent.mkdir()
        file.write_text("before")


def interrupted(epochs=1):
    with pytest.raises(KeyboardInterrupt), resumable("stage", Path("inputs"), TrainingSettings(epochs)) as folder:
        folder.mkdir(parents=True, exist_ok=True)
        raise KeyboardInterrupt
    return folder


def test_the_same_inputs_find_their_checkpoints_and_success_removes_them():
    left = interrupted()
    with resumable("stage", Path("inputs"), TrainingSettings(1)) as folder:
        assert folder == left and folder.exists()
    assert not any(layout.CHECKPOINTS.iterdir())


@pytest.mark.parametrize("changed", ["source/model.py", "inputs/rows.csv", "inputs/new.csv"])
def test_other_code_or_inputs_discard_them(changed):
    left = interrupted()
    Path(changed).write_text("after")
    assert interrupted() != left
    assert not left.exists()


def test_other_settings_discard_them():
    assert interrupted(epochs=1) != interrupted(epochs=2)
