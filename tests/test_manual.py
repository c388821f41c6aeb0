"""The snippets of the researcher's pages, and every page's links."""

import re
import runpy
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
from typer.core import TyperCommand

import okt_core as okt
from okt_core import api, layout
from okt_core.logs.schema import Log
from tests.manual import DOCS, PAGES, shown
from tests.tiny import TINY


@pytest.fixture
def export(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = Log.load(trained / layout.SNAPSHOT).submissions
    rows.select("student_id", "problem_id", "time", "score", "code").write_csv("export.csv")


def test_the_first_example_with_the_manuals_own_tracer(export, monkeypatch):
    Path("own_tracer.py").write_text(shown("networks", "class GRU"))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(api, "read_preset", lambda _: TINY | {"tracer.name": "own_tracer:GRU"})
    names = {}
    exec(shown("python", "write_html"), names)
    assert len(names["forecasts"]) == 20 and "plotly" in Path("chances.html").read_text()

    with pytest.raises(okt.OktError, match="own_tracer:GRU"):
        okt.load("model")
    assert okt.load("model", tracer="own_tracer:GRU").predict_next(names["log"]).equals(names["forecasts"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading_of_it(page):
    for file, _, heading in (link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


BENCHMARKS = [
    command
    for page in PAGES
    for command in re.findall(r"python -m (benchmarks\.[^`\n]+)", page.read_text())
    if " " in command
]


@pytest.mark.parametrize("command", BENCHMARKS)
def test_a_benchmark_takes_the_arguments_that_the_manual_gives_it(command, monkeypatch):
    """They need real logs, so each is stopped once it has read its arguments."""
    module, *arguments = shlex.split(command)
    parse = ArgumentParser.parse_known_args
    monkeypatch.setattr(sys, "argv", [module, *arguments])
    monkeypatch.setattr(ArgumentParser, "parse_known_args", lambda parser, *_: sys.exit(parse(parser)[1]))
    monkeypatch.setattr(TyperCommand, "invoke", lambda *_: sys.exit([]))
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(f"{DOCS.parent / module.replace('.', '/')}.py", run_name="__main__")
    for_init = arguments[arguments.index("--data") :] if "--data" in arguments else []
    assert stopped.value.code == for_init
