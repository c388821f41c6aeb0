"""Prompts to vectors: the mean of a backbone's token embeddings, or of fixed word vectors that need no download."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from okt_core.encoders.cache import cache_file, cached
from okt_core.encoders.settings import PromptEncoderSettings
from okt_core.files import read_json, write_json
from okt_core.logs.schema import content_hash
from okt_core.pretrained import pretrained
from okt_core.training.checkpoints import digest
from okt_core.training.weights import CONFIG, WEIGHTS

TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class HashedWords:
    size: int

    def vectors(self, prompt: str) -> np.ndarray:
        """A vector of +1 and -1 for each word, read from its hash, so that it is the same on every machine."""
        hashes = b"".join(hashlib.shake_128(word.encode()).digest(self.size) for word in words(prompt))
        return np.where(np.frombuffer(hashes, np.uint8) & 1, 1.0, -1.0).reshape(-1, self.size)

    def identity(self) -> str:
        return f"hashed-words-{self.size}"

    def save(self, folder: Path) -> None:
        write_json(asdict(self), folder / CONFIG)


def words(prompt: str) -> list[str]:
    return re.findall(r"\w+|\S", prompt.lower())


@dataclass(frozen=True)
class TokenEmbeddings:
    tokenizer: Tokenizer
    table: np.ndarray  # (tokens, size)

    @classmethod
    def of_backbone(cls, backbone: str) -> Self:
        from transformers import AutoModel, AutoTokenizer  # slow to import, and the default does without

        with pretrained("prompt_encoder.backbone", backbone) as folder:
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
            model = AutoModel.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return cls(tokenizer, model.get_input_embeddings().weight.detach().float().numpy())

    @property
    def size(self) -> int:
        return self.table.shape[1]

    def vectors(self, prompt: str) -> np.ndarray:
        return self.table[self.tokenizer.encode(prompt, add_special_tokens=False).ids]

    def identity(self) -> str:
        vocabulary = sorted(self.tokenizer.get_vocab().items())
        return f"token-embeddings-{digest([vocabulary, hashlib.sha256(self.table.data).hexdigest()])}"

    def save(self, folder: Path) -> None:
        write_json({"size": self.size}, folder / CONFIG)
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        (folder / WEIGHTS).write_bytes(save({"table": self.table}))


@dataclass(frozen=True)
class PromptEncoder:
    tokens: HashedWords | TokenEmbeddings

    @classmethod
    def create(cls, settings: PromptEncoderSettings) -> Self:
        return cls(TokenEmbeddings.of_backbone(settings.backbone) if settings.backbone else HashedWords(settings.size))

    @property
    def size(self) -> int:
        return self.tokens.size

    @cached_property
    def identity(self) -> str:
        return self.tokens.identity()

    def embed(self, prompts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """Float32 (prompts, size), with zeros for an empty prompt."""
        texts = list(prompts)
        keys = pl.Series([content_hash(text) for text in texts], dtype=pl.String)
        file = cache and cache_file(cache / "prompts", self.identity)
        return cached(file, keys, self.size, lambda new: np.array([self.mean(texts[index]) for index in new]))

    def mean(self, prompt: str) -> np.ndarray:
        vectors = self.tokens.vectors(prompt)
        return (vectors.sum(axis=0, dtype=float) / max(len(vectors), 1)).astype(np.float32)

    def save(self, folder: Path) -> None:
        self.tokens.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / TOKENIZER).exists():
            return cls(HashedWords(**read_json(folder / CONFIG)))
        return cls(TokenEmbeddings(Tokenizer.from_file(str(folder / TOKENIZER)), load_file(folder / WEIGHTS)["table"]))
