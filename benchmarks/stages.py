"""Time every stage and command, as users call them, on one log.

    python -m benchmarks.stages WORKSPACE [--until STAGE] [OPTIONS OF okt init]

It makes WORKSPACE, and prints wall-clock seconds and the peak memory of the largest process.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from flows.graph import declared_stages
from okt_core import layout
from okt_core.params import load_params

LAST_STAGE = "report"


def timed(name: str, command: list[str | Path], folder: Path | None = None) -> float:
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=sys.stderr).pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{name} failed.")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"| {name} | {seconds:.1f} | {gigabytes:.1f} |", flush=True)
    return seconds


def time_commands(workspace: Path) -> None:
    from okt_core.logs.schema import Log  # only now, as a child's peak memory starts from its parent's
    from okt_core.predictor.model import Predictor

    params, log = load_params(workspace / layout.PARAMS), Log.load(workspace / layout.LIVE)
    data = [params.log.paths[0], *(["--prompts", params.log.prompts] if params.log.prompts else [])]
    student = log.submissions["student_id"][0]
    timed("`dvc repro`, nothing to do", ["dvc", "repro"], workspace)
    timed("`okt check`", ["okt", "check", *data, "--language", params.language], workspace)
    timed(
        "`okt predict --student`",
        ["okt", "predict", "--model", layout.MODEL, "--data", *data, "--student", student],
        workspace,
    )
    timed(
        "`okt evaluate`",
        ["okt", "evaluate", "--model", layout.MODEL, "--data", *data, "--out", layout.SCRATCH / "cohort"],
        workspace,
    )
    started = time.perf_counter()
    predictor = Predictor.load(workspace / layout.MODEL)
    loaded = time.perf_counter()
    predictor.predict_next(log, student=student)
    print(f"| `Predictor.load` | {loaded - started:.1f} | |")
    print(f"| `predict_next`, one student | {time.perf_counter() - loaded:.2f} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--until", default=LAST_STAGE, help="stop after this stage")
    arguments, options = parser.parse_known_args()
    workspace = arguments.workspace
    print("| step | seconds | GB |\n| --- | --- | --- |")
    timed("`okt --help`", ["okt", "--help"])
    timed("`okt init`", ["okt", "init", workspace, *options])
    total = 0.0
    for stage in declared_stages(workspace):
        if stage != "simulate" or load_params(workspace / layout.PARAMS).simulate:
            total += timed(f"`{stage}`", ["dvc", "repro", "--single-item", stage], workspace)
        if stage == arguments.until:
            break
    print(f"| all stages | {total:.1f} | |")
    if arguments.until == LAST_STAGE:
        time_commands(workspace)


if __name__ == "__main__":
    main()
