import pytest
from transformers import GPT2Config

from benchmarks.convergence import race
from benchmarks.random_gpt2 import write_random_gpt2
from benchmarks.speed import Sizes, compare
from okt_core.logs.reading import read_log
from okt_core.logs.settings import LogSettings, SimulationSettings
from okt_core.logs.simulation.course import write_course


@pytest.fixture
def tiny(tmp_path):
    write_course(tmp_path / "course", SimulationSettings(students=6, problems=3))
    log = read_log(LogSettings(path=tmp_path / "course"))
    config = GPT2Config(vocab_size=600, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
    write_random_gpt2(tmp_path / "gpt2", [*log.submissions["code"], *log.problems["prompt"]], config)
    return log, str(tmp_path / "gpt2")


def test_the_benchmark_runs_on_a_tiny_gpt2_with_no_download(tiny):
    rows = [line.split(" | ") for line in compare(*tiny, Sizes(3, 4, 1, 16)).splitlines()[-3:]]
    assert [row[0] for row in rows] == ["| authors' recipe", "| okt, words", "| okt, phrases"]
    assert int(rows[2][1]) < int(rows[1][1])


def test_an_untrained_gpt2_costs_about_as_many_bits_in_either_recipe(tiny):
    (_, count, _, theirs), (_, _, _, ours) = race(*tiny, limit=1e-9)
    assert count == 8
    assert 1 < theirs < 8 and ours == pytest.approx(theirs, rel=0.5)
