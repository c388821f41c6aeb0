from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
import torch

from okt_core.encoders import code
from okt_core.encoders.cache import cached
from okt_core.encoders.code import CodeEncoder
from okt_core.encoders.settings import CodeEncoderSettings
from okt_core.encoders.trees import TreeEncoder

SHORT, LONG, BROKEN = "int f() { return 1; }", "int f(int x) { if (x > 0) return x; return 2; }", "int f( {"


def java_encoder(seed=0, parsers=("javalang",)):
    torch.manual_seed(seed)
    return CodeEncoder(TreeEncoder(CodeEncoderSettings("recursive", size=8, node_size=4), []), "java", list(parsers))


@pytest.fixture
def parsed(monkeypatch):
    seen, parse = [], code.parse_programs
    monkeypatch.setattr(code, "parse_programs", lambda codes, *rest: seen.extend(codes) or parse(codes, *rest))
    return seen


def test_identical_code_is_embedded_once_and_broken_code_is_zeros(parsed):
    vectors = java_encoder().embed([SHORT, BROKEN, LONG, SHORT, ""])
    assert parsed == [SHORT, BROKEN, LONG, ""]
    assert (vectors.dtype, vectors.shape) == (np.float32, (5, 8))
    assert vectors.any(axis=1).tolist() == [True, False, True, True, False]
    assert np.array_equal(vectors[0], vectors[3]) and not np.array_equal(vectors[0], vectors[2])


@pytest.mark.parametrize("codes", [[], [BROKEN]])
def test_there_may_be_nothing_to_embed(codes, tmp_path):
    assert np.array_equal(java_encoder().embed(codes, tmp_path), np.zeros((len(codes), 8)))


def test_a_saved_encoder_parses_only_what_the_cache_lacks(parsed, tmp_path):
    encoder = java_encoder()
    encoder.save(tmp_path / "model")
    expected = encoder.embed([LONG, BROKEN, SHORT])
    encoder.embed([SHORT, BROKEN], tmp_path)
    parsed.clear()
    assert np.array_equal(CodeEncoder.load(tmp_path / "model").embed([LONG, BROKEN, SHORT], tmp_path), expected)
    assert parsed == [LONG]


@pytest.mark.parametrize("other", [{"seed": 1}, {"parsers": ["tree-sitter"]}])
def test_a_vector_is_never_reused_by_another_encoder(other, tmp_path):
    first, second = java_encoder().embed([LONG], tmp_path), java_encoder(**other).embed([LONG], tmp_path)
    assert np.array_equal(second, java_encoder(**other).embed([LONG])) and not np.array_equal(first, second)


@pytest.mark.parametrize("length", [0, 100])
def test_a_damaged_cache_is_rebuilt(length, tmp_path):
    encoder = java_encoder()
    expected, file = encoder.embed([LONG], tmp_path), encoder.cache_file(tmp_path)
    file.write_bytes(file.read_bytes()[:length])
    assert np.array_equal(encoder.embed([LONG], tmp_path), expected)


def test_readers_and_writers_can_share_a_cache(tmp_path):
    def look_up(start):
        numbers = np.arange(start, start + 30, dtype=np.float32)[:, None]
        found = cached(tmp_path / "cache.parquet", pl.Series(numbers[:, 0]), 1, numbers.__getitem__)
        return np.array_equal(found, numbers)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(look_up, range(0, 200, 5)))
