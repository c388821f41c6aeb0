"""Run the pipeline once for each split file, and print the pooled test figures beside the baselines.

    python -m benchmarks.quality OUT --splits FOLD... --data LOG --prompts FILE

Other options go to `okt init`. OUT keeps a workspace for each fold, so a second run only redoes what changed.
"""

import argparse
import subprocess
from pathlib import Path
from typing import Any

from okt_core import layout
from okt_core.evaluation.metrics import pool_folds
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.files import write_json


def run_fold(workspace: Path, options: list[str]) -> Path:
    if not workspace.exists():
        subprocess.run(["okt", "init", workspace, *options], check=True)
    subprocess.run(["dvc", "repro", "evaluate"], cwd=workspace, check=True)
    return workspace / layout.SCORES


def print_table(groups: dict[str, Any]) -> None:
    def spread(figure: dict[str, float], sign: str = "") -> str:
        bounds = "" if figure.get("low") is None else f" [{figure['low']:{sign}.3f}, {figure['high']:{sign}.3f}]"
        return "" if figure.get("value") is None else f"{figure['value']:{sign}.3f}{bounds}"

    print("| submissions | metric | model | student hidden | best baseline | model minus it |\n" + "| --- " * 6 + "|")
    for group, summary in groups.items():
        for metric, methods in summary["metrics"].items():
            gain = summary["gains"].get(metric, {})
            baseline = f"{methods[gain['baseline']]['value']:.3f} ({gain['baseline']})" if gain else ""
            hidden = spread({"value": methods.get("student_hidden", {}).get("value")})
            print(f"| {group} | {metric} | {spread(methods['model'])} | {hidden} | {baseline} | {spread(gain, '+')} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--splits", type=Path, nargs="+", default=[], help="without any, one run on OKT's own split")
    arguments, options = parser.parse_known_args()
    folds = {split.stem: ["--split", str(split)] for split in arguments.splits} or {"run": []}
    scores = [run_fold(arguments.out / name, [*options, *split]) for name, split in folds.items()]
    groups = pool_folds(scores, EvaluationSettings())
    write_json(groups, arguments.out / "pooled.json")
    print_table(groups)


if __name__ == "__main__":
    main()
