import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from okt_core.generator.vocabulary import Vocabulary

PROGRAM = "int f(int a) {\n        return a + 1;\n}"
LEARNED = {tokens: Vocabulary.learn([PROGRAM] * 3, tokens, 400) for tokens in ("words", "phrases")}


@pytest.mark.parametrize("tokens", LEARNED)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text() | st.text(" \t\r\na{"))
@example("<|endoftext|></s>\0\r\n  😀")
def test_any_text_comes_back_unchanged_and_never_spells_the_end(tokens, text):
    vocabulary = LEARNED[tokens]
    [encoded] = vocabulary.encode([text])
    assert vocabulary.decode([encoded]) == [text]
    assert vocabulary.end not in encoded
    assert vocabulary.byte_lengths[encoded].sum() == len(text.encode())


def pieces(tokens):
    return LEARNED[tokens].decode([[token] for token in LEARNED[tokens].encode([PROGRAM])[0]])


def test_words_keep_indentation_in_one_token():
    assert pieces("words")[7:12] == ["\n        ", "return", " a", " +", " 1"]


def test_phrases_span_words_but_not_lines():
    assert pieces("phrases") == ["int f(int a) {", "\n        return a + 1;", "\n}"]


def test_learning_breaks_ties_the_same_way_every_time():
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab c\n", k=60)) for _ in range(200)]
    assert len({tuple(Vocabulary.learn(texts, "phrases", 900).texts()) for _ in range(5)}) == 1
