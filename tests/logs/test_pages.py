"""The examples in docs/input.md and docs/splits.md."""

import shlex

import polars as pl
from typer.testing import CliRunner

from flows.cli import app
from okt_core.logs.reading import read_log
from okt_core.logs.roster import read_assigned
from okt_core.logs.settings import LogSettings
from tests.logs.files import write
from tests.manual import shown


def test_the_table_the_prompts_and_the_command(tmp_path, monkeypatch):
    table, prompts = shown("input", "code"), shown("input", "concepts")
    monkeypatch.chdir(write(tmp_path, {"export.csv": table, "problems.csv": prompts}))
    command = shown("input", "okt check")
    assert "out of 20" in CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False).stdout
    log = read_log("export.csv", max_score=20)
    assert log.submissions["score"].to_list() == [0.5, 1]
    assert log.problems["concepts"].to_list() == [["arithmetic", "methods"]]


def test_the_split_file(tmp_path):
    table = shown("splits", "validation")
    settings = LogSettings(split_file=write(tmp_path, {"split.csv": table}) / "split.csv")
    assert read_assigned(settings, pl.Series(["007"]))["split"].to_list() == ["train", "validation", "test"]
