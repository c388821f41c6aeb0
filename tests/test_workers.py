import os
import subprocess
import sys
from multiprocessing import current_process

import pytest

from okt_core import workers
from okt_core.errors import OktError
from okt_core.workers import in_parallel, in_workers


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)


def test_only_a_large_job_leaves_this_process_and_its_order_is_kept():
    def work(part):
        return part, os.getpid()

    assert list(in_parallel(work, range(5), at_least=6)) == [(part, os.getpid()) for part in range(5)]
    parts, processes = zip(*in_parallel(work, range(6), at_least=6), strict=True)
    assert parts == tuple(range(6)) and os.getpid() not in processes


def test_a_worker_keeps_what_it_has_cached_and_starts_no_workers_of_its_own():
    seen = []

    def work(part):
        seen.append(part)
        return len(seen), list(in_workers(lambda _: os.getpid(), [0])) == [os.getpid()]

    assert list(in_workers(work, range(3), workers=1)) == [(1, True), (2, True), (3, True)]


def test_an_error_in_a_worker_reaches_the_caller():
    def work(part):
        raise OktError(f"part {part} is bad")

    with pytest.raises(OktError, match="part 0 is bad"):
        list(in_workers(work, range(4)))


def test_a_process_that_may_start_no_others_does_the_work_itself(monkeypatch):
    monkeypatch.setattr(current_process(), "daemon", True)
    assert set(in_parallel(lambda _: os.getpid(), range(9), at_least=2)) == {os.getpid()}


def test_workers_run_no_file_of_the_current_folder_and_end_with_a_killed_parent(tmp_path):
    (tmp_path / "random.py").write_text("open('was run', 'w')")
    script = """
import os, signal, time
from flows.environment import prepare_environment
from okt_core.workers import in_workers
prepare_environment()
for _ in in_workers(time.sleep, [0, 600, 600]):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers hold the pipes open, so this returns only when they have ended.
    done = subprocess.run([sys.executable, "-P", "-c", script], cwd=tmp_path, capture_output=True, timeout=300)
    assert done.returncode == -9
    assert not (tmp_path / "was run").exists()
