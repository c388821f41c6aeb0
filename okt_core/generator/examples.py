"""Texts as token sequences: prompt, history, end marker, code, end marker."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from okt_core.generator.vocabulary import Vocabulary

ENCODED_AT_ONCE = 2048


class Text(NamedTuple):
    prompt: str
    history: str
    code: str


class Limits(NamedTuple):
    """The most tokens of each part. A longer part loses its end, and code that was cut gets no end marker."""

    prompt: int
    history: int
    code: int


@dataclass(frozen=True)
class Examples:
    """Sequences laid end to end, at two bytes a token."""

    tokens: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    prompt_lengths: np.ndarray
    context_lengths: np.ndarray  # of what the generator is given: up to and including the first end marker
    cut: np.ndarray  # (examples, 3): whether the prompt, history and code were cut

    @classmethod
    def encode(cls, texts: Iterable[Text], vocabulary: Vocabulary, limits: Limits) -> Self:
        tokens, sizes, cut = array("H"), array("i"), array("b")
        end = [vocabulary.end]
        for parts in _encoded(iter(texts), vocabulary):
            prompt, history, code = (part[:limit] for part, limit in zip(parts, limits, strict=True))
            prompt = prompt or end  # the state needs a token to be added to
            context = prompt + history + end
            cut.extend(len(part) > limit for part, limit in zip(parts, limits, strict=True))
            sequence = context + code + ([] if cut[-1] else end)
            tokens.extend(sequence)
            sizes.extend((len(sequence), len(prompt), len(context)))
        lengths, prompt_lengths, context_lengths = np.asarray(sizes).reshape(-1, 3).T
        starts = np.cumsum(lengths, dtype=np.int64) - lengths
        were_cut = np.asarray(cut, bool).reshape(-1, 3)
        return cls(np.asarray(tokens), starts, lengths, prompt_lengths, context_lengths, were_cut)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.tokens[self.starts[index] : self.starts[index] + self.lengths[index]]

    def context(self, index: int) -> np.ndarray:
        return self[index][: self.context_lengths[index]]

    def target(self, index: int) -> np.ndarray:
        return self[index][self.context_lengths[index] :]

    def target_lengths(self, indices: np.ndarray) -> np.ndarray:
        return self.lengths[indices] - self.context_lengths[indices]

    def cut_counts(self) -> dict[str, float]:
        return {f"cut_{part}": int(count) for part, count in zip(Limits._fields, self.cut.sum(axis=0), strict=True)}


def _encoded(texts: Iterator[Text], vocabulary: Vocabulary) -> Iterator[list[list[int]]]:
    while chunk := list(islice(texts, ENCODED_AT_ONCE)):
        distinct = list({part for text in chunk for part in text})
        encoded = dict(zip(distinct, vocabulary.encode(distinct), strict=True))
        yield from ([encoded[part] for part in text] for text in chunk)
