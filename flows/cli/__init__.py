"""The `okt` command. Its imports are lazy, so that `okt --help` is instant."""

import gc
import sys

from typer import Typer

from flows.cli import embeddings, logs, model, scheduling, teaching, workspace
from flows.environment import prepare_environment
from okt_core.errors import OktError

GC_THRESHOLD = 100_000  # new objects. Commands make millions, and hardly any cycles.

app = Typer(
    help="Open-ended knowledge tracing: predict the code a student will submit next, and whether it will work.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (logs, workspace, model, teaching, scheduling):
    app.add_typer(group.app)
app.add_typer(embeddings.app, name="embeddings")


def main() -> None:
    prepare_environment()
    gc.set_threshold(GC_THRESHOLD)
    try:
        app()
    except (OktError, OSError) as error:
        sys.exit(f"okt: {error}")
