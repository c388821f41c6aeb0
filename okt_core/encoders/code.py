"""Source text to vectors: a network over the syntax tree, beside a lexical encoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from okt_core.encoders.cache import cache_file, cached
from okt_core.encoders.lexical import LexicalEncoder
from okt_core.encoders.trees import TreeEncoder
from okt_core.files import read_json, write_json
from okt_core.logs.schema import content_hash
from okt_core.settings import Language
from okt_core.syntax.lexer import strip_comments
from okt_core.syntax.parsing import parse_programs
from okt_core.syntax.settings import PARSERS, ParserName, ParsingSettings
from okt_core.training.batches import chunks
from okt_core.training.checkpoints import digest

PARSED_AT_ONCE = 50_000


@dataclass(frozen=True)
class CodeEncoder:
    trees: TreeEncoder
    language: Language
    parsers: list[ParserName]
    lexical: LexicalEncoder | None = None

    @property
    def size(self) -> int:
        return self.trees.size + (self.lexical.size if self.lexical else 0)

    @property
    def identity(self) -> str:
        lexical = [hashlib.sha256(self.lexical.to_bytes()).hexdigest()] if self.lexical else []
        return f"{self.trees.settings.name}-{digest([self.trees.identity, self.language, self.parsers, *lexical])}"

    def cache_file(self, cache: Path) -> Path:
        return cache_file(cache / "code", self.identity)

    def embed(self, codes: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """Float32 (codes, size), whose tree part is zeros where code does not parse. `cache` saves parsing again."""
        texts = pl.Series(codes, dtype=pl.String)
        keys = pl.Series([content_hash(code) for code in texts], dtype=pl.String)

        def compute(new: np.ndarray) -> np.ndarray:
            return np.vstack([self.compute(texts.gather(chunk).to_list()) for chunk in chunks(new, PARSED_AT_ONCE)])

        return cached(cache and self.cache_file(cache), keys, self.size, compute)

    def compute(self, codes: list[str]) -> np.ndarray:
        trees = parse_programs(codes, self.language, ParsingSettings({self.language: self.parsers}))
        parsed = trees["reason"].is_null()
        vectors = np.zeros((len(codes), self.trees.size), np.float32)
        vectors[parsed.to_numpy()] = self.trees.compute(trees.filter(parsed))
        return self.with_lexical(vectors, codes)

    def with_lexical(self, tree_vectors: np.ndarray, codes: Sequence[str]) -> np.ndarray:
        if self.lexical is None:
            return tree_vectors
        return np.hstack([tree_vectors, self.lexical.compute(without_comments(codes, self.language))])

    def save(self, folder: Path) -> None:
        self.trees.save(folder)
        if self.lexical:
            self.lexical.save(folder)
        write_json({"language": self.language, "parsers": self.parsers}, folder / PARSERS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(TreeEncoder.load(folder), lexical=LexicalEncoder.load(folder), **read_json(folder / PARSERS))


def without_comments(codes: Sequence[str], language: Language) -> pl.Series:
    return pl.Series("code", [strip_comments(code, language) for code in codes], pl.String)
