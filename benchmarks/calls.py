"""Time the Python API in a finished workspace, and write the seconds to the file named. `stages` runs this."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from okt_core import layout
from okt_core.embeddings import pull_embeddings
from okt_core.files import write_json
from okt_core.logs.reading import read_log
from okt_core.params import load_params
from okt_core.predictor.model import Predictor


def time_calls() -> dict[str, dict[str, float]]:
    timings = {}

    @contextmanager
    def timing(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        timings[name] = {"seconds": time.perf_counter() - started}

    with timing("`read_log()`"):
        log = read_log(load_params().log)
    with timing("`Predictor.load()`"):
        predictor = Predictor.load(layout.MODEL)
    with timing("`predict_next()`, one student"):
        predictor.predict_next(log, student=log.submissions["student_id"][0])
    with timing("`states()`"):
        predictor.states(log)
    with timing("`pull_embeddings()`"):
        pull_embeddings(".").by_submission()
    return timings


if __name__ == "__main__":
    write_json(time_calls(), Path(sys.argv[1]))
