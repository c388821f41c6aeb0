"""Commands that use a trained model."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from flows.cli.options import Data, Model, Overrides, Prompts, Tracer
lazy from flows.cli.forecasts import describe_backtest, writer_for
lazy from flows.cli.reading import read_for_command
lazy from flows.workspace.configuration import params_for_log, parse_overrides
lazy from okt_core.evaluation.backtest import RESULTS
lazy from okt_core.evaluation.backtest import backtest as run_backtest
lazy from okt_core.evaluation.cohort import evaluate_cohort
lazy from okt_core.predictor.model import Predictor
lazy from okt_core.syntax.inference import infer_language
lazy from okt_core.workers import worker_importing

app = Typer()


@app.command()
def evaluate(
    model: Model,
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write predictions.parquet and metrics.json.")],
    prompts: Prompts = None,
    tracer: Tracer = None,
    overrides: Overrides = None,
) -> None:
    """Score a trained model on every student of another log."""
    log = read_for_command(data, prompts, overrides, model)
    if left_out := evaluate_cohort(Predictor(model, tracer=tracer), log, out)["left_out_students"]:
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
    tracer: Tracer = None,
    overrides: Overrides = None,
) -> None:
    """Say what each student will submit next."""
    # For one student, importing torch takes as long as all the rest.
    with worker_importing("okt_core.encoders.code") if student else nullcontext() as worker:
        write = writer_for(out)
        log = read_for_command(data, prompts, overrides, model)
        predictor = Predictor(model, tracer=tracer)
        predictor.networks = replace(predictor.networks, worker=worker)
        write(predictor.predict_next(log, student=student, problem=problem, top=top))


@app.command()
def backtest(
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write. The report reads data/reports/backtest.")],
    prompts: Prompts = None,
    steps: Annotated[int | None, Option(metavar="N", min=1, help="How many weeks or equal steps to replay.")] = None,
    overrides: Overrides = None,
) -> None:
    """Replay a log week by week, and say how the forecasts would have done."""
    log = read_for_command(data, prompts, overrides, out)
    params = params_for_log(data, prompts, overrides or [])
    if "language" not in parse_overrides(overrides or []):
        params = replace(params, language=infer_language(log.submissions))
    print(describe_backtest(run_backtest(log, params, out, steps)))
    print(f"Wrote {out / RESULTS}.")
