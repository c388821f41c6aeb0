import subprocess
import sys

import pytest

from benchmarks.stages import table
from benchmarks.timing import timed


def test_growth_is_by_the_epoch_and_a_stage_that_a_log_lacks_is_blank():
    def column(size, epochs):
        ingest = {"seconds": size / 100, "gigabytes": size / 1000, "submissions": size}
        return {"ingest": ingest, "pretrain_kt": {"seconds": size * epochs, "epochs": epochs}, "report": {"seconds": 2}}

    columns = {"a": column(50, 4), "b": {"simulate": {"seconds": 3}} | column(500, 2)}
    assert table(columns, growth=False).splitlines()[3] == "| `ingest` | 0.50 | 5.0 |"
    lines = table(columns, growth=True).splitlines()
    assert lines[2:] == [
        "| `simulate` |  | 3.0 |  |",
        "| `ingest` | 0.50 | 5.0 | 10.0x |",
        "| `pretrain_kt` | 200.0 | 1000.0 | 10.0x |",
        "| `report` | 2.0 | 2.0 | 1.0x |",
        "| **the whole pipeline** | **202** | **1010** |  |",
        "| **most memory, in GB** | **0.1** | **0.5** |  |",
    ]


def test_a_command_that_fails_gets_no_time(tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        timed([sys.executable, "-c", "raise SystemExit(3)"], tmp_path)
