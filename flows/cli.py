"""The `okt` command. Each command imports what it needs when it runs, so that `okt --help` is instant."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, confirm

from flows.environment import prepare_environment
from okt_core.errors import OktError
from okt_core.settings import Language

app = Typer(
    help="Open-ended knowledge tracing: predict the code a student will submit next, and whether it will work.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
embeddings = Typer(help="Embeddings that a workspace has published.", no_args_is_help=True)
app.add_typer(embeddings, name="embeddings")

LOG_HELP = "A table, or a ProgSnap2 folder or zip."
Model = Annotated[Path, Option(metavar="DIR", help="A model folder, as data/models/okt.")]
Data = Annotated[Path, Option(metavar="PATH", help=LOG_HELP)]
Prompts = Annotated[Path | None, Option(metavar="FILE", help="A table of problems and their prompts.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A value of params.yaml, as log.max_score=20.")
]
Cron = Annotated[str | None, Option(metavar="EXPR", help="When to refresh the predictions, as '0 2 * * *'.")]
RetrainCron = Annotated[str | None, Option(metavar="EXPR", help="When to train again, as '0 4 * * 0'.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    data: Annotated[list[Path] | None, Option(metavar="PATH", help=f"{LOG_HELP} Repeat it for cohorts.")] = None,
    prompts: Prompts = None,
    split: Annotated[Path | None, Option(metavar="FILE", help="A table of students and their splits.")] = None,
    language: Language = "java",
    preset: Annotated[str, Option(metavar="NAME", help="default, paper or gpu.")] = "default",
    overrides: Overrides = None,
) -> None:
    """Make a workspace in which `dvc repro` runs.

    With no --data, it runs on a simulated Java course.
    """
    from shlex import quote

    from flows.configuration import parse_overrides
    from flows.workspace import create_workspace

    changes = {"language": language, **parse_overrides(overrides or [])}
    create_workspace(folder, data or [], prompts, split, preset, changes)
    print(f"Made a workspace on {'a copy of your log' if data else 'the simulated course'}. To run it:")
    print(f"  cd {quote(str(folder))} && dvc repro")


@app.command()
def check(
    path: Annotated[Path, Argument(help=LOG_HELP)],
    prompts: Prompts = None,
    language: Language = "java",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    overrides: Overrides = None,
) -> None:
    """Read a log and say what is in it."""
    from flows.configuration import params_for_log
    from okt_core.logs.check import check_log, describe

    params = params_for_log(path, prompts, overrides or [])
    summary = check_log(params.log, language, params.parsing)
    print(json.dumps(summary, indent=2) if as_json else describe(summary))


@app.command()
def evaluate(
    model: Model,
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write predictions.parquet and metrics.json.")],
    prompts: Prompts = None,
    overrides: Overrides = None,
) -> None:
    """Score a trained model on every student of another log."""
    from flows.configuration import params_for_log
    from okt_core.logs.reading import read_log
    from okt_core.predictor.cohort import evaluate_cohort

    log = read_log(params_for_log(data, prompts, overrides or []).log)
    if left_out := evaluate_cohort(model, log, out)["left_out_students"]:
        print(f"Left out {left_out} students whom the model was trained on.")
    print(f"Wrote {out / 'predictions.parquet'} and {out / 'metrics.json'}.")


@app.command()
def predict(
    model: Model,
    data: Data,
    prompts: Prompts = None,
    student: Annotated[str | None, Option(metavar="ID", help="One student alone.")] = None,
    problem: Annotated[str | None, Option(metavar="ID", help="The problem that they try next.")] = None,
    top: Annotated[int | None, Option(metavar="K", min=1, help="How many programs to give.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A .parquet, .jsonl, .json or .csv file.")] = None,
    overrides: Overrides = None,
) -> None:
    """Say what each student will submit next."""
    from flows.configuration import params_for_log
    from flows.forecasts import writer_for
    from okt_core.logs.reading import read_log

    write = writer_for(out)
    log = read_log(params_for_log(data, prompts, overrides or []).log)

    from okt_core.predictor.model import Predictor  # slow, so after the checks

    write(Predictor(model).predict_next(log, student=student, problem=problem, top=top))


@app.command()
def stage(name: str) -> None:
    """Run one stage in this workspace, as dvc.yaml does."""
    from flows.stages import run_stage

    run_stage(name)


@app.command()
def grid(
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the runs and the tables.")],
    seeds: Annotated[int, Option(metavar="N", min=1, help="How many seeds to run each variant with.")] = 1,
    splits: Annotated[list[Path] | None, Option(metavar="FILE...", help="Split files to run each variant on.")] = None,
    more_splits: Annotated[list[Path] | None, Argument(hidden=True, metavar="")] = None,
) -> None:
    """Run the paper's variants on this workspace's log, and write its tables."""
    from flows.grid import run_grid

    run_grid(out, seeds, [*(splits or []), *(more_splits or [])])


@app.command()
def retrain() -> None:
    """Train again, on the log as it now stands."""
    from flows.runs import retrain

    retrain()


@app.command()
def purge(yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False) -> None:
    """Delete every old version of the data and the models."""
    from flows.purge import REMAINS, purge, require_current

    require_current()
    if not yes:
        confirm("Delete every old version, here and in the remotes? It cannot be undone.", abort=True)
    purge()
    print(REMAINS)


@app.command()
def deploy(cron: Cron = None, retrain_cron: RetrainCron = None) -> None:
    """Register this workspace's flows with the Prefect server."""
    from flows.deployments import deploy

    deploy(cron, retrain_cron)


@app.command()
def worker(pool: Annotated[str, Option(metavar="NAME", help="The pool to work for, as cpu or gpu.")]) -> None:
    """Do a pool's work in this workspace, or this clone of one."""
    from flows.services import work

    work(pool)


@app.command()
def serve(
    cron: Cron = None,
    retrain_cron: RetrainCron = None,
    port: Annotated[int, Option(min=1, max=65535, help="On 127.0.0.1.")] = 4200,
) -> None:
    """Start a Prefect server and a worker on this machine."""
    from flows.services import serve

    serve(port, cron, retrain_cron)


@embeddings.command()
def pull(
    repo: Annotated[str, Argument(help="The path or git URL of a workspace.")],
    rev: Annotated[str | None, Option("--rev", metavar="REV", help="A commit, branch, tag or recorded run.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the four Parquet files.")] = Path("embeddings"),
) -> None:
    """Fetch the embeddings, and their join keys, alone."""
    from okt_core.embeddings import download_embeddings

    download_embeddings(repo, out, rev)
    print(f"Wrote the embeddings to {out}.")


def main() -> None:
    prepare_environment()
    try:
        app()
    except (OktError, OSError) as error:
        sys.exit(f"okt: {error}")
