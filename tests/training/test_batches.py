import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.training.batches import by_budget, by_length

LENGTHS = st.lists(st.integers(1, 50), max_size=80).map(lambda values: np.array(values, dtype=int))


def members(groups):
    return sorted(index for group in groups for index in group)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(LENGTHS, st.integers(1, 9), st.booleans())
def test_by_length_places_every_item_once(lengths, size, shuffle):
    groups = by_length(lengths, size, np.random.default_rng(0) if shuffle else None)
    assert members(groups) == list(range(len(lengths)))
    assert len(groups) == -(-len(lengths) // size)
    assert all(len(group) <= size for group in groups)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(LENGTHS, st.integers(1, 120))
def test_by_budget_places_every_item_once_within_the_budget(lengths, budget):
    groups = by_budget(lengths, budget)
    assert members(groups) == list(range(len(lengths)))
    assert all(len(group) == 1 or len(group) * lengths[group].max() <= budget for group in groups)


def test_shuffled_batches_still_need_little_padding():
    lengths = np.random.default_rng(0).integers(1, 200, 2000)
    groups = by_length(lengths, 16, np.random.default_rng(1))
    assert sum(len(group) * lengths[group].max() for group in groups) < 1.2 * lengths.sum()
