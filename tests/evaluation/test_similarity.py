import re
from collections import Counter
from difflib import SequenceMatcher

from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.evaluation.similarity import MAX_TOKENS, edit, similarity

texts = st.text("ab (;é\n", max_size=60)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts, texts)
def test_similarity_is_difflibs_ratio(predicted, actual):
    tokens = (re.findall(r"\w+|\S", code) for code in (predicted, actual))
    assert similarity(predicted, actual) == SequenceMatcher(None, *tokens, autojunk=False).ratio()


def test_only_the_start_of_an_outsized_program_counts():
    assert similarity("a " * MAX_TOKENS + "b " * 50_000, "a " * 50_000) == 1


def test_an_edit_holds_the_positions_removed_and_the_tokens_added():
    assert edit(["i", "<", "n", ";"], ["i", "<=", "n", ";", ";"]) == Counter([1, "<=", ";"])
    assert not edit(["a", "b"], ["a", "b"])
