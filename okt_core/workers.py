"""Work that is all Python, shared among processes. Unlike multiprocessing's, loky's never rerun the caller's script."""

import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import current_process
from threading import Thread
from typing import Any

import psutil
from loky import ProcessPoolExecutor, cpu_count

MAX_WORKERS = 8  # each may hold torch and a model
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
}

_kept: dict[str, Callable[[Any], Any]] = {}

# loky replaces a worker whose caches have grown large, which loses no work.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


def in_parallel[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part], at_least: int) -> Iterator[Result]:
    """`map(work, parts)`, in workers if there are `at_least` so many parts, which repays starting them."""
    workers = min(cpu_count(), 2 * len(parts) // at_least)
    allowed = not current_process().daemon  # as in a caller's own pool, which may start no processes
    return in_workers(work, parts, workers) if workers > 1 and allowed else map(work, parts)


def in_workers[Part, Result](
    work: Callable[[Part], Result], parts: Sequence[Part], workers: int = MAX_WORKERS
) -> Iterator[Result]:
    """`map(work, parts)`, always in workers. They have one thread each, and all have the same hash seed."""
    if _kept:  # this is a worker already
        yield from map(work, parts)
        return
    with _executor(max(1, min(workers, len(parts), cpu_count(), MAX_WORKERS))) as executor:
        yield from executor.map(_work_on, [work] * len(parts), parts)


@contextmanager
def worker_importing(module: str) -> Iterator[Executor]:
    """One worker, which imports a slow module while the caller gets its work ready."""
    with _executor(1) as executor:
        executor.submit(_work_on, lambda name: import_module(name).__name__, module)
        yield executor


@contextmanager
def _executor(workers: int) -> Iterator[Executor]:
    executor = ProcessPoolExecutor(workers, initializer=end_with, initargs=[os.getpid()], env=ENVIRONMENT)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def end_with(pid: int) -> None:
    """End this process when that one ends, even by `kill -9`. Or the workers of a killed run would wait for ever."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            other = psutil.Process(pid)
            while is_alive(other):
                time.sleep(0.25)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _work_on[Part, Result](work: Callable[[Part], Result], part: Part) -> Result:
    """A worker serves one job, so it keeps its first copy of `work`, with all that this has cached since."""
    return _kept.setdefault("work", work)(part)
