import shutil
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from flows.cli import app
from flows.cli.reading import read_for_command
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import read_json, write_json
from tests.manual import shown


def okt(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def workspace(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "workspace")


def test_a_withdrawn_student_is_not_predicted_scored_or_replayed(workspace, tmp_path):
    student = pl.read_parquet(workspace / layout.PREDICTIONS)["student_id"][0]
    (workspace / layout.EXCLUDED).write_text(f"{student}\n")
    model, data = ["--model", workspace / layout.MODEL], ["--data", workspace / layout.SIMULATED]

    okt("predict", *model, *data, "--out", tmp_path / "next.parquet")
    okt("evaluate", *model, *data, "--out", tmp_path)
    backtest = shown("evaluation", "okt backtest", {"data/raw": data[1], "data/reports/backtest": tmp_path})
    assert "ten students most at risk" in okt(*backtest.split()[1:], "--steps", 1)

    for name, others in (("next.parquet", 19), ("predictions.parquet", 2)):
        students = set(pl.read_parquet(tmp_path / name)["student_id"])
        assert student not in students and len(students) == others
    assert read_json(tmp_path / "backtest.json")["steps"][0]["students"] == 19


def test_a_mistyped_withdrawal_stops_the_command(workspace):
    (workspace / layout.EXCLUDED).write_text("nobody\n")
    with pytest.raises(OktError, match="line 1: no student has the id 'nobody'"):
        okt("predict", "--model", workspace / layout.MODEL, "--data", workspace / layout.SIMULATED)


def test_withdrawals_are_found_from_the_current_folder_the_log_or_the_model(workspace, tmp_path, monkeypatch):
    (workspace / layout.EXCLUDED).write_text(pl.read_parquet(workspace / layout.ROSTER)["student_id"][0])
    copy = shutil.copytree(workspace / layout.SIMULATED, tmp_path / "copy")

    def count(data, *places):
        return read_for_command(data, None, None, *places).submissions["student_id"].n_unique()

    assert (count(copy), count(copy, workspace / layout.MODEL), count(workspace / layout.SIMULATED)) == (20, 19, 19)
    monkeypatch.chdir(workspace / layout.INTERIM)
    assert count(copy) == 19


def test_one_students_forecast_is_theirs_in_the_class_and_leaves_torch_to_a_worker(trained, tmp_path):
    arguments = "predict", "--model", trained / layout.MODEL, "--data", trained / layout.SIMULATED, "--out"
    okt(*arguments, tmp_path / "all.parquet")
    expected = pl.read_parquet(tmp_path / "all.parquet").filter(pl.col("attempt") > 1).head(1)  # needs no samples
    program = "import sys, flows.cli; flows.cli.app(standalone_mode=False); sys.exit('torch' in sys.modules)"
    student = "--student", expected["student_id"].item()
    subprocess.run([sys.executable, "-c", program, *arguments, tmp_path / "one.parquet", *student], check=True)
    assert_frame_equal(pl.read_parquet(tmp_path / "one.parquet"), expected, abs_tol=1e-5)


@pytest.mark.parametrize(("command", "alone"), [("predict", False), ("predict", True), ("evaluate", False)])
def test_a_tracer_that_is_not_ours_is_imported_only_when_named(workspace, tmp_path, monkeypatch, command, alone):
    module = f"own_{command}_{alone}"
    name, config = f"{module}:Mine", workspace / layout.MODEL / "joint/knowledge/config.json"
    (tmp_path / f"{module}.py").write_text("from okt_core.tracers.dkt import DKT\nclass Mine(DKT): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    stored = read_json(config)
    stored["settings"]["name"] = name
    write_json(stored, config)
    out = tmp_path / "out.parquet"
    arguments = command, "--model", workspace / layout.MODEL, "--data", workspace / layout.SIMULATED, "--out", out
    arguments += ("--student", pl.read_parquet(workspace / layout.PREDICTIONS)["student_id"][0]) * alone

    with pytest.raises(OktError, match="--tracer"):
        okt(*arguments)
    assert module not in sys.modules and not out.exists()
    okt(*arguments, "--tracer", name)
    assert out.exists()
