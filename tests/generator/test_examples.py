import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.generator.examples import Examples, Limits, Text
from okt_core.generator.packing import PADDING, pack
from okt_core.generator.vocabulary import Vocabulary

BYTES = Vocabulary.learn([], "words", 257)


def spelled(tokens):
    return "".join("|" if token == BYTES.end else BYTES.decode([[token]])[0] for token in tokens.tolist())


def test_long_parts_lose_their_ends_and_are_counted():
    texts = [Text("abc", "hi", "wxyz"), Text("abcd", "hij", "vwxyz"), Text("", "", "vwxyz")]
    examples = Examples.encode(texts, BYTES, Limits(3, 2, 4))
    assert [spelled(examples[index]) for index in range(3)] == ["abchi|wxyz|", "abchi|vwxy", "||vwxy"]
    assert examples.cut_counts() == {"cut_prompt": 1, "cut_history": 1, "cut_code": 2}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.builds(Text, *[st.text("abc", max_size=90)] * 3), min_size=1, max_size=12))
def test_packing_keeps_every_example_whole_and_predicts_only_code(texts):
    examples = Examples.encode(texts, BYTES, Limits(20, 10, 60))
    indices = np.arange(len(texts))[::-1]
    batch = pack(examples, indices)
    for owner, index in enumerate(indices):
        own = batch.owners == owner
        assert batch.tokens[own].tolist() == examples[index][:-1].tolist()
        assert batch.targets[own & (batch.targets != PADDING)].tolist() == examples.target(index).tolist()
        assert batch.in_prompt[own].sum() == examples.prompt_lengths[index]


def test_packing_leaves_little_padding():
    lengths = np.random.default_rng(0).lognormal(3.5, 0.6, 32).astype(int)
    examples = Examples.encode([Text("p", "", "c" * length) for length in lengths], BYTES, Limits(9, 0, 200))
    assert (pack(examples, np.arange(32)).owners == PADDING).float().mean() < 0.1
