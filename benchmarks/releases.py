"""Time a nightly refresh and the everyday commands, side by side with another release.

    python -m benchmarks.releases OUT WORKSPACE OTHER_WORKSPACE OTHER_VENV [--rounds N]

Both workspaces have been trained on the same ProgSnap2 log, such as the CodeWorkout slice, and are copied to OUT.
Each round adds 1% to the log, and the releases take turns.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from statistics import median

lazy import polars as pl

from benchmarks.timing import Timing, timed
from flows.workspace.graph import read_yaml
from okt_core import layout


def add_submissions(workspace: Path, night: int) -> str:
    """Some submissions are made again, with a comment that makes each program new. Returns a student's id."""
    (events_file,) = (workspace / layout.RAW).rglob("MainTable.csv")
    (states_file,) = events_file.parent.glob("CodeStates/*.csv")
    events, states = (pl.read_csv(file, infer_schema=False) for file in (events_file, states_file))
    runs = events.filter(EventType="Run.Program")
    chosen = runs.sample(round(len(runs) / 100), seed=night)
    again = events.filter(pl.coalesce("ParentEventID", "EventID").is_in(chosen["EventID"].to_list()))
    again = again.with_columns(
        pl.col("EventID", "ParentEventID", "CodeStateID") + f"-{night}",
        Order=(pl.int_range(pl.len()) + 1 + events["Order"].cast(int).max()).cast(str),
    )
    programs = states.join(chosen, on="CodeStateID", how="semi").with_columns(
        pl.col("CodeStateID") + f"-{night}", pl.col("Code") + f"// night {night}\n"
    )
    pl.concat([events, again]).write_csv(events_file)
    pl.concat([states, programs]).write_csv(states_file)
    return runs["SubjectID"][0]


def environment(venv: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if venv != Path(sys.prefix):
        inherited.pop("PYTHONPATH", None)
    return inherited | {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def one_night(workspace: Path, venv: Path, night: int) -> dict[str, Timing]:
    student, log = add_submissions(workspace, night), read_yaml(workspace / layout.PARAMS)["log"]["path"]
    model, out = ["--model", layout.MODEL, "--data", log], layout.SCRATCH
    commands = {
        "a refresh with 1% new rows": ["dvc", "repro"],
        "`dvc repro`, nothing to do": ["dvc", "repro"],
        "`okt check`": ["okt", "check", log],
        "`okt predict --student`": ["okt", "predict", *model, "--student", student],
        "`okt predict`": ["okt", "predict", *model, "--out", out / "next.parquet"],
        "`okt evaluate`": ["okt", "evaluate", *model, "--out", out / "cohort"],
    }
    return {step: timed(command, workspace, environment(venv)) for step, command in commands.items()}


def table(other: list[dict[str, Timing]], this: list[dict[str, Timing]]) -> str:
    lines = [["step", "seconds", "other release", "this one", "ratio"], ["---"] * 5]
    for step in this[0]:
        for measure, label in {"seconds": "clock", "cpu_seconds": "CPU"}.items():
            theirs, ours = (median(night[step][measure] for night in nights) for nights in (other, this))
            lines.append([step, label, f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.2f}x"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("out", "workspace", "other_workspace", "other_venv"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--rounds", type=int, default=3, help="the table gives their median")
    arguments = parser.parse_args()
    sides = {
        shutil.copytree(arguments.other_workspace, arguments.out / "other"): arguments.other_venv,
        shutil.copytree(arguments.workspace, arguments.out / "this"): Path(sys.prefix),
    }
    for workspace, venv in sides.items():
        add_submissions(workspace, night=0)  # untimed, so that every cache is as a night before would leave it
        timed(["dvc", "repro"], workspace, environment(venv))
    nights = [[one_night(*side, night + 1) for side in sides.items()] for night in range(arguments.rounds)]
    print(table(*map(list, zip(*nights, strict=True))))


if __name__ == "__main__":
    main()
