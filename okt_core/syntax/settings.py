"""Which parsers read a submission."""

from dataclasses import dataclass, field
from typing import Literal

from okt_core.errors import OktError
from okt_core.settings import Language, Settings

ParserName = Literal["javalang", "tree-sitter"]
PARSERS = "parsers.json"  # where a code encoder keeps its language and parsers


def _default_parsers() -> dict[Language, list[ParserName]]:
    return {"java": ["tree-sitter"], "python": ["tree-sitter"], "c": ["tree-sitter"]}


@dataclass(frozen=True)
class ParsingSettings(Settings):
    # For each language, in order: the first to accept a program gives its tree.
    parsers: dict[Language, list[ParserName]] = field(default_factory=_default_parsers)

    def parsers_for(self, language: Language) -> list[ParserName]:
        parsers = self.parsers.get(language, ["tree-sitter"])
        if not parsers:
            raise OktError(f"parsing.parsers names no parser for {language}. Add `{language}: [tree-sitter]`.")
        if language != "java" and "javalang" in parsers:
            raise OktError(f"parsing.parsers.{language} names javalang, which reads only Java.")
        return parsers
