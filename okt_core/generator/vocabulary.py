"""The course's own tokens. They are made of bytes, so any text can be encoded, and comes back unchanged."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

from okt_core.generator.settings import Tokens

# What a token may not reach beyond.
SPANS: dict[Tokens, str] = {
    "words": r"[\r\n]\s*| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s",  # GPT-2's cuts, and indentation
    "phrases": r"[\r\n]*[^\r\n]+|[\r\n]+",  # a line, with the break before it
}
LONGEST_TOKEN = 48  # bytes
RAREST_TOKEN = 3  # occurrences


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        # The end marker is unknown to the tokenizer, so no text can spell it.
        self.end = tokenizer.get_vocab_size()
        self.size = self.end + 1
        ids = tokenizer.get_vocab()
        self._spellings = sorted(ids, key=ids.__getitem__)  # a character for each byte
        self.byte_lengths = np.array([*map(len, self._spellings), 0])

    @classmethod
    def learn(cls, texts: Iterable[str], tokens: Tokens, size: int) -> Self:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(SPANS[tokens]), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size - 1,
            min_frequency=RAREST_TOKEN,
            max_token_length=LONGEST_TOKEN,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]

    def decode(self, programs: Sequence[Sequence[int]]) -> list[str]:
        return self._tokenizer.decode_batch(list(programs))

    def texts(self) -> list[str]:
        """The text of every token but the end marker."""
        return self.decode([[token] for token in range(self.end)])

    def spell(self, other: "Vocabulary") -> list[list[int]]:
        """Each of another vocabulary's tokens in this one's, byte for byte, even where it is part of a character."""
        return [[piece.id for piece in self._tokenizer.model.tokenize(spelling)] for spelling in other._spellings]

    def save(self, file: Path) -> None:
        self._tokenizer.save(str(file))

    @classmethod
    def load(cls, file: Path) -> Self:
        return cls(Tokenizer.from_file(str(file)))
