"""Which parsers read a submission."""

from dataclasses import dataclass, field
from typing import Literal

from okt_core.settings import Language, Settings

ParserName = Literal["javalang", "tree-sitter"]
PARSERS = "parsers.json"  # where a code encoder keeps its language and parsers


def _default_parsers() -> dict[Language, list[ParserName]]:
    return {"java": ["javalang", "tree-sitter"], "python": ["tree-sitter"], "c": ["tree-sitter"]}


@dataclass(frozen=True)
class ParsingSettings(Settings):
    # For each language, in order: the first to accept a program gives its tree.
    parsers: dict[Language, list[ParserName]] = field(default_factory=_default_parsers)
