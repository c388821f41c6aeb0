"""The manual against the commands themselves."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from flows.cli import app
from okt_core import layout
from okt_core.files import read_json
from okt_core.params import load_params
from tests.manual import DOCS, PAGES, blocks, shown


def options_of(command, name="okt"):
    if hasattr(command, "commands"):
        return {k: v for word, each in command.commands.items() for k, v in options_of(each, f"{name} {word}").items()}
    return {name: {option for each in command.params for option in each.opts if option.startswith("--")}}


def test_the_page_lists_every_command_with_its_options():
    rows = re.findall(r"^\| `(okt[ a-z]*[a-z])(.*?)` \|", (DOCS / "commands.md").read_text(), re.MULTILINE)
    listed = {name: set(re.findall(r"--[a-z-]+", rest)) for name, rest in rows}
    assert listed == {name: options - {"--prompts", "--set"} for name, options in options_of(get_command(app)).items()}


def test_its_examples_run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc"))
    for folder in (layout.MODEL, layout.SIMULATED):
        shutil.copytree(trained / folder, folder)
    rows = "".join(f"{student},sum,1,15,int f() {{ return 1; }}\n" for student in "abcde")
    (tmp_path / "export.csv").write_text("Login,problem,order,score,code\n" + rows)

    for line in shown("commands", "okt check").splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert load_params(tmp_path / "cs1" / layout.PARAMS).log.max_score == 20
    assert len(pl.read_csv("next.csv")) == 20
    assert read_json(tmp_path / "scores/metrics.json")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "okt init" in "".join(blocks(page))], ids=lambda page: page.name
)
def test_each_pages_way_to_start_makes_a_workspace(page, trained, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc"))
    rows = pl.read_parquet(trained / layout.SEQUENCES)
    student = "Login" if page.stem == "commands" else "student"
    rows.select("problem_id", "time", "score", "code", **{student: "student_id"}).write_csv("export.csv")
    shutil.copy(trained / layout.SIMULATED / "prompts.csv", "prompts.csv")
    shutil.make_archive("S19_All_Release_2_10_22", "zip", trained / layout.SIMULATED)

    (command,) = re.findall(r"okt (init [^&\n]+)", "".join(blocks(page)))
    arguments = shlex.split(command)
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert bool(load_params(Path(arguments[1]) / layout.PARAMS).simulate) == ("--data" not in arguments)
