"""The log that a command works on."""

from pathlib import Path

from flows.workspace.configuration import params_for_log
from flows.workspace.withdrawals import withdrawn_around
from okt_core.logs.exclusions import without
from okt_core.logs.reading import read_log
from okt_core.logs.schema import Log


def read_for_command(data: Path, prompts: Path | None, overrides: list[str] | None, *places: Path) -> Log:
    """Less the students withdrawn from any workspace that holds the current folder, the log or one of `places`."""
    log = read_log(params_for_log(data, prompts, overrides or []).log)
    return without(log, withdrawn_around(log, Path(), data, *places))
