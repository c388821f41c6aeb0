"""`okt stage NAME`, the command behind every entry of dvc.yaml."""

import importlib
import inspect
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from flows.configuration import load_settings
from flows.environment import configured_server
from flows.fingerprints import write_fingerprints
from flows.graph import FINGERPRINT, declared_stages
from flows.locks import inside_run, refuse_if_running
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import read_json, write_json
from okt_core.params import Params

Figures = dict[str, float]
CORPUS = Path("data/corpus")


def run_stage(name: str) -> None:
    params, orchestration = load_settings()
    if name == FINGERPRINT:
        return begin_run()
    stages = declared_stages()
    if name not in stages:
        raise OktError(f"There is no stage {name}. The stages are {', '.join(stages)}.")
    if "TORCHELASTIC_RUN_ID" in os.environ:
        call(name, params)
        return

    if orchestration.gpus > 1 and stages[name].get("meta", {}).get("trains"):
        work = partial(launch, name, orchestration.gpus)
    else:
        work = partial(call, name, params)
    # A pipeline run has opened the stage's flow already.
    if not inside_run() and (orchestration.always_prefect or configured_server()):
        from flows.tracking import require_server, stage_flow

        require_server(or_temporary=True)
        stage_flow(name, work)
    else:
        work()


def begin_run() -> None:
    """The first stage of every run. It stays out of Prefect, so that a run with nothing to do is quick."""
    refuse_if_running()
    write_fingerprints()
    # Stages depend on these folders, and git cannot hold an empty one.
    for folder in (layout.RAW, CORPUS):
        folder.mkdir(exist_ok=True)


def call(name: str, params: Params) -> Figures:
    """Call a stage's run() with the sections that its parameters name."""
    run = importlib.import_module(f"okt_core.stages.{name}").run
    returned = run(**{section: getattr(params, section) for section in inspect.signature(run).parameters}) or {}
    figures = {key: float(value) for key, value in returned.items() if value is not None and math.isfinite(value)}
    if os.environ.get("RANK", "0") == "0":
        write_json(figures, figures_file(name))
    return figures


def launch(name: str, processes: int) -> Figures:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={processes}"]
    if subprocess.run([*torchrun, "--no-python", "okt", "stage", name]).returncode:
        raise OktError(f"{name} failed under torchrun.")
    return read_json(figures_file(name))


def figures_file(name: str) -> Path:
    return layout.SCRATCH / "figures" / f"{name}.json"
