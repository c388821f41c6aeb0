import json
import os
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from dvc.repo import Repo
from hatchling.builders.wheel import WheelBuilder
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from flows.cli import app
from flows.workspace.configuration import parse_overrides
from flows.workspace.creation import TEMPLATE, create_workspace, places
from flows.workspace.fingerprints import fingerprints
from flows.workspace.git import git
from okt_core import layout
from okt_core.errors import OktError
from okt_core.logs.reading import read_log
from okt_core.logs.schema import Log
from okt_core.params import PRESETS, load_params
from okt_core.stages import ingest


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc"))


def export(path, *students):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [f"{student},sum,1,1,int f() {{ return 1; }}\n" for student in students]
    path.write_text("student,problem,order,score,code\n" + "".join(rows))
    return path


def test_a_workspace_reads_its_own_copies_and_git_holds_no_student(tmp_path, monkeypatch):
    logs = [export(tmp_path / "spring.csv", "grace"), export(tmp_path / "old/autumn.csv", *"abcd")]
    (tmp_path / "tasks.csv").write_text("problem,prompt\nsum,Add them.\n")
    (tmp_path / "sides.csv").write_text("student,split\ngrace,test\n")
    folder = tmp_path / "cours d'été"
    create_workspace(folder, logs, tmp_path / "tasks.csv", tmp_path / "sides.csv", overrides={"split.max_length": 9})
    for log in logs:
        log.unlink()

    monkeypatch.chdir(folder)
    params = load_params()
    log = read_log(params.log)
    assert sorted(log.submissions["student_id"]) == [*"abcd", "grace"]
    assert log.submissions["cohort"].n_unique() == 2
    assert log.problems["prompt"].to_list() == ["Add them."]
    assert (params.simulate, params.split.max_length, params.log.split_file) == ([], 9, layout.RAW / "sides.csv")
    assert layout.PARAMS.read_text().count("#") == (TEMPLATE / layout.PARAMS).read_text().count("#")
    assert git("status", "--porcelain") == ""
    assert "grace" not in git("log", "--patch")
    assert "data/raw.dvc" in git("ls-files")


def test_prompts_beside_a_table_are_copied_with_it(tmp_path, monkeypatch):
    (tmp_path / "prompts.csv").write_text("problem,prompt\nsum,Add them.\n")
    create_workspace(tmp_path / "w", [export(tmp_path / "log.csv", *"abcde")])
    monkeypatch.chdir(tmp_path / "w")
    assert read_log(load_params().log).problems["prompt"].to_list() == ["Add them."]


def test_logs_from_two_folders_read_as_they_did_there(tmp_path, monkeypatch):
    logs = [export(tmp_path / "spring/2024-05-20.csv", *"abc"), export(tmp_path / "autumn/2024-12-20.csv", *"def")]
    logs[1].write_text(logs[1].read_text().replace("sum", "max"))
    for log, problem in zip(logs, ("sum", "max"), strict=True):
        log.with_name("prompts.csv").write_text(f"problem,prompt\n{problem},Find the {problem}.\n")
    create_workspace(tmp_path / "w", logs)
    monkeypatch.chdir(tmp_path / "w")
    log = read_log(load_params().log)
    assert set(log.problems["prompt"]) == {"Find the sum.", "Find the max."}
    assert set(log.submissions["cohort"]) == {"spring", "autumn"}


def test_a_split_file_with_the_logs_name_does_not_replace_it(tmp_path, monkeypatch):
    (tmp_path / "cs1.csv").write_text("student,split\na,test\n")
    create_workspace(tmp_path / "w", [export(tmp_path / "logs/cs1.csv", *"abcde")], split=tmp_path / "cs1.csv")
    monkeypatch.chdir(tmp_path / "w")
    ingest.run(load_params().log)
    assert pl.read_parquet(layout.ASSIGNED).rows() == [("a", "test")]


def test_a_student_who_withdrew_stays_out_of_a_workspace_made_from_that_log(tmp_path, monkeypatch):
    log = export(tmp_path / "first" / layout.RAW / "log.csv", "grace", *"abcde")
    (tmp_path / "first" / layout.EXCLUDED).write_text("grace\n? alan\n")
    create_workspace(tmp_path / "second", [log])
    monkeypatch.chdir(tmp_path / "second")
    export(layout.RAW / "log.csv", "grace", "alan", *"abcde")
    ingest.run(load_params().log)
    assert sorted(Log.load(layout.LIVE).submissions["student_id"]) == [*"abcde"]


def test_dvc_opens_a_workspace_that_was_given_a_date_and_full_marks_by_problem(tmp_path):
    overrides = parse_overrides(["split.cutoff=2024-11-01T00:00:00", "log.max_score={007: 5, sum.py: 10}"])
    create_workspace(tmp_path / "w", overrides=overrides)
    with Repo(str(tmp_path / "w")) as repo:
        assert repo.index.stages
    params = load_params(tmp_path / "w" / layout.PARAMS)
    assert (params.split.cutoff, params.log.max_score) == (datetime(2024, 11, 1), {"007": 5, "sum.py": 10})


@pytest.mark.parametrize("preset", ["default", *(path.stem for path in PRESETS.glob("*.yaml"))])
def test_every_preset_makes_a_valid_workspace(tmp_path, preset):
    create_workspace(tmp_path / "w", preset=preset)
    assert load_params(tmp_path / "w" / layout.PARAMS).simulate


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": [Path("absent.csv")]}, "absent.csv"),
        ({"data": [Path("log.csv")], "split": Path("absent.csv")}, "absent.csv"),
        ({"data": [Path("log.csv")], "split": Path("log.csv")}, "split"),
        ({"data": [Path()]}, "inside"),
        ({"prompts": Path("log.csv")}, "need --data"),
        ({"preset": "fastest"}, "no preset fastest"),
        ({"overrides": {"tracer.trainig.epochs": 1}}, "tracer.trainig: no such setting"),
        ({"overrides": {"tracer.name": "atk"}}, "no tracer 'atk'"),
        ({"overrides": {"orchestration.pool": "gpu"}}, "orchestration.pool: no such setting"),
        ({"overrides": {"orchestration.pools.train": "gpu"}}, "no such stage: train"),
    ],
)
def test_bad_input_makes_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    export(Path("log.csv"), "ada")
    with pytest.raises(OktError, match=cause):
        create_workspace(Path("w"), **arguments)
    assert not Path("w").exists()


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(OktError, match="already exists"):
        create_workspace(tmp_path)
    assert (tmp_path / "params.yaml").read_text() == "mine"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from("abc"), min_size=3, max_size=3), min_size=1, unique_by=tuple))
def test_no_copy_lands_on_or_inside_another(names):
    copies = list(places([Path("/", *parts) for parts in names]).values())
    assert all(sum(copy.is_relative_to(other) for other in copies) == 1 for copy in copies)


def test_set_takes_yaml_values():
    assert parse_overrides(["a.b=[1, 2]", "c=x=y", "d=null"]) == {"a.b": [1, 2], "c": "x=y", "d": None}
    with pytest.raises(OktError, match="key=value"):
        parse_overrides(["seed"])


def test_check_prints_json(tmp_path):
    result = CliRunner().invoke(app, ["check", str(export(tmp_path / "log.csv", "ada", "grace")), "--json"])
    assert json.loads(result.stdout).items() >= {"students": 2, "problems": 1, "submissions": 2, "parsed": 2}.items()


def test_help_imports_nothing_slow():
    script = "import sys, flows.cli; print({'dvc', 'polars', 'prefect', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_wheel_makes_the_same_workspace_as_a_clone(tmp_path):
    (wheel,) = WheelBuilder(str(TEMPLATE)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = """
from pathlib import Path
from flows.workspace import creation as workspace, fingerprints
workspace.create_workspace(Path("from_wheel"), preset="paper")
print(workspace.TEMPLATE.parents[2].name, fingerprints.fingerprints())
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert output.strip() == f"site {fingerprints()}"

    create_workspace(tmp_path / "from_clone", preset="paper")
    wheel_files, clone_files = (git("ls-files", "-s", folder=tmp_path / name) for name in ("from_wheel", "from_clone"))
    (different,) = set(wheel_files.splitlines()) - set(clone_files.splitlines())
    assert different.endswith(".dvc/config")  # which names the remotes' folders
