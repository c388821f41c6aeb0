"""Progress bars that suit both a terminal and a log."""

import sys

from tqdm import tqdm

from okt_core.training import processes

LOG_SECONDS = 30


def progress_bar(name: str, total: int, done: int = 0, unit: str = "step") -> tqdm:
    """In a log it is drawn every half minute, so short jobs print nothing."""
    quiet = not sys.stderr.isatty()
    return tqdm(
        desc=name,
        total=total,
        initial=done,
        unit=unit,
        disable=not processes.is_main(),
        delay=LOG_SECONDS if quiet else 1,
        mininterval=LOG_SECONDS if quiet else 0.2,
        maxinterval=2 * LOG_SECONDS,
        smoothing=0.05,
    )
