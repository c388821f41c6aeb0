"""Time every stage, command and Python call, as users run them, and print the table of docs/speed.md.

    python -m benchmarks.stages OUT [--codeworkout FOLDER] [--timed FOLDER] [--cpack FOLDER] [--students N ...]

Each log gets a workspace in OUT. What has been timed is kept there, so a run that was stopped goes on.
`--students 60 --quick` leaves out what takes longest.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

lazy import polars as pl  # a child's peak memory starts from its parent's

from benchmarks.timing import Timing, timed
from flows.workspace.graph import MAIN_PIPELINE, PIPELINES, declared_stages, read_yaml
from flows.workspace.outcomes import metrics_file
from okt_core import layout
from okt_core.files import read_json, write_json
from okt_core.params import load_params

STUDENTS = [60, 2_500, 25_000]  # about 1,200, 50,000 and 500,000 submissions
SMALL = 2_000  # submissions, up to which --quick leaves nothing out
MAIN = list(read_yaml(Path(__file__).parents[1] / MAIN_PIPELINE)["stages"])
CALLS = layout.SCRATCH / "calls.json"

Step = tuple[str, list[str | Path]]
Column = dict[str, Timing]


def steps(workspace: Path, options: list[str], quick: bool) -> Iterator[Step]:
    """Each is worked out only when the one before it has run."""
    yield "`okt --help`", ["okt", "--help"]
    yield "`okt init`", ["okt", "init", ".", *options]
    params, out = load_params(workspace / layout.PARAMS), layout.SCRATCH
    for stage in MAIN:
        if stage != "simulate" or params.simulate:
            yield stage, ["dvc", "repro", "--single-item", stage]
    yield "`dvc repro`, nothing to do", ["dvc", "repro"]

    log = [params.log.paths[0], *(["--prompts", params.log.prompts] if params.log.prompts else [])]
    model = ["--model", layout.MODEL, "--data", *log]
    students = pl.read_parquet(workspace / layout.LIVE / "submissions.parquet", columns=["student_id"]).to_series()
    yield "`okt check`", ["okt", "check", *log]
    for command in ("predict", "hints"):
        yield f"`okt {command} --student`", ["okt", command, *model, "--student", students[0]]
        yield f"`okt {command}`", ["okt", command, *model, "--out", out / f"{command}.parquet"]
    yield "`okt evaluate`", ["okt", "evaluate", *model, "--out", out / "cohort"]
    yield "`okt backtest`", ["okt", "backtest", "--data", *log, "--out", out / "backtest"]
    yield "`okt export`", ["okt", "export", "--data", *log, "--to", "pykt", "--out", out / "pykt"]
    yield "`dvc push`", ["dvc", "push"]
    yield "`okt embeddings pull`", ["okt", "embeddings", "pull", ".", "--out", out / "pulled"]
    brief = quick and len(students) > SMALL
    yield CALLS.name, [sys.executable, Path(__file__).resolve().with_name("calls.py"), CALLS, *["--quick"] * brief]
    yield "`okt purge`", ["okt", "purge", "--yes"]
    for stage in declared_stages(workspace):
        if stage not in MAIN and stage != "trajectory_simulate":
            yield stage, ["dvc", "repro", "--single-item", f"{PIPELINES[1]}:{stage}"]


def measure(workspace: Path, options: list[str], quick: bool) -> Column:
    record = workspace.with_suffix(".json")
    done = read_json(record) if record.exists() else {}
    workspace.mkdir(parents=True, exist_ok=True)
    for name, command in steps(workspace, options, quick):
        if name not in done:
            done[name] = timed(command, workspace)
            if (metrics := workspace / metrics_file(name)).exists():
                done[name] = read_json(metrics) | done[name]
            if name == CALLS.name:
                done |= read_json(workspace / CALLS)
            write_json(done, record)
            print(workspace.name, name, json.dumps(done[name]), file=sys.stderr)
    return done


def table(columns: dict[str, Column], growth: bool) -> str:
    """`growth` compares the last two logs, by the epoch where a stage trains."""
    *_, smaller, larger = [{}, *columns.values()]
    heads = [f"{log}, {column['ingest']['submissions']:,.0f}" for log, column in columns.items()]
    lines = [["step", *heads, "growth"], ["---"] * (len(columns) + 2)]
    for name in max(columns.values(), key=len):
        if name != CALLS.name:
            cells = [seconds(column.get(name)) for column in columns.values()]
            both = name in smaller and name in larger
            ratio = f"{per_epoch(larger[name]) / per_epoch(smaller[name]):.1f}x" if both else ""
            lines.append([name if "`" in name else f"`{name}`", *cells, ratio])
        if name == MAIN[-1]:
            totals = (sum(column[stage]["seconds"] for stage in MAIN if stage in column) for column in columns.values())
            lines.append(["**the whole pipeline**", *(f"**{total:.0f}**" for total in totals), ""])
    peaks = (max(step.get("gigabytes", 0) for step in column.values()) for column in columns.values())
    lines.append(["**most memory, in GB**", *(f"**{peak:.1f}**" for peak in peaks), ""])
    return "\n".join(f"| {' | '.join(line if growth else line[:-1])} |" for line in lines)


def seconds(step: Timing | None) -> str:
    return "" if step is None else f"{step['seconds']:.{2 if step['seconds'] < 1 else 1}f}"


def per_epoch(step: Timing) -> float:
    return step["seconds"] / max(1, step.get("epochs", 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--codeworkout", type=Path, help="the slice, with its splits/fold0.csv")
    parser.add_argument("--timed", type=Path, help="the sample that has times; it needs --codeworkout for prompts")
    parser.add_argument("--cpack", type=Path, help="C-Pack-IPAs")
    parser.add_argument("--students", type=int, nargs="*", default=STUDENTS, help="of each simulated course")
    parser.add_argument("--quick", action="store_true", help="time the longest Python calls on small logs only")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for the simulated courses")
    arguments = parser.parse_args()
    logs = {}
    if folder := arguments.codeworkout:
        logs["CodeWorkout"] = [f"--data={folder.resolve()}", f"--split={folder.resolve() / 'splits/fold0.csv'}"]
        if timed_sample := arguments.timed:
            logs["timed"] = [f"--data={timed_sample.resolve()}", f"--prompts={folder.resolve() / 'prompts.csv'}"]
    if folder := arguments.cpack:
        logs["C-Pack"] = [f"--data={folder.resolve()}"]
    for size in sorted(arguments.students):
        logs[f"simulated-{size}"] = [f"--set={each}" for each in (f"simulate=[{{students: {size}}}]", *arguments.set)]
    columns = {name: measure(arguments.out / name, options, arguments.quick) for name, options in logs.items()}
    print(table(columns, growth=len(arguments.students) > 1))


if __name__ == "__main__":
    main()
