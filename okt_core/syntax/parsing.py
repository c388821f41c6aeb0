"""Programs to trees, through an ordered list of parsers."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from okt_core.settings import Language
from okt_core.syntax.settings import ParserName, ParsingSettings
from okt_core.syntax.sitter import is_valid, parse_with_tree_sitter
from okt_core.syntax.tree import Tree, Unparsable
from okt_core.workers import in_parallel
lazy from okt_core.syntax.java import parse_with_javalang

PARSED = pl.Schema(
    {"parser": pl.String(), "labels": pl.List(pl.String), "parents": pl.List(pl.Int32), "reason": pl.String()}
)
NOT_COMPILED = "did not compile, as the log says"
CHUNK = 500
CHUNKS_WORTH_WORKERS = 6


def parse_programs(codes: Sequence[str], language: Language, settings: ParsingSettings) -> pl.DataFrame:
    """A row for each program: the parser that took it and its tree, or else the reason that none did."""
    return _each_distinct(codes, partial(_parse_chunk, language=language, parsers=settings.parsers_for(language)))


def find_faults(codes: Sequence[str], language: Language, settings: ParsingSettings) -> pl.Series:
    """The `reason` column of `parse_programs`, found more quickly."""
    judge = partial(_judge_chunk, language=language, parsers=settings.parsers_for(language))
    return _each_distinct(codes, judge)["reason"]


def find_parsed(submissions: pl.DataFrame, language: Language, settings: ParsingSettings) -> pl.Series:
    """Whether each submission is valid code. Where the log says if it compiled, that outranks any parser."""
    return why_unparsed(submissions, language, settings).is_null().alias("parsed")


def why_unparsed(submissions: pl.DataFrame, language: Language, settings: ParsingSettings) -> pl.Series:
    """For each submission that is not valid code, the reason."""
    compiled = submissions["compiled"]
    reasons = pl.select(reason=pl.when(~compiled).then(pl.lit(NOT_COMPILED))).to_series()
    unknown = compiled.is_null().arg_true()
    return reasons.scatter(unknown, find_faults(submissions["code"].gather(unknown).to_list(), language, settings))


def _each_distinct(codes: Sequence[str], describe: Callable[[list[str]], pl.DataFrame]) -> pl.DataFrame:
    programs = pl.DataFrame({"code": codes}, schema={"code": pl.String})
    distinct = programs.unique(maintain_order=True)
    chunks = [chunk["code"].to_list() for chunk in distinct.iter_slices(CHUNK)] or [[]]
    described = distinct.hstack(pl.concat(in_parallel(describe, chunks, CHUNKS_WORTH_WORKERS)))
    return programs.join(described, on="code", how="left", maintain_order="left").drop("code")


def _parse_chunk(codes: list[str], language: Language, parsers: list[ParserName]) -> pl.DataFrame:
    rows = [_parse(code, language, parsers) for code in codes]
    return pl.DataFrame({name: [row[at] for row in rows] for at, name in enumerate(PARSED)}, schema=PARSED)


def _judge_chunk(codes: list[str], language: Language, parsers: list[ParserName]) -> pl.DataFrame:
    return pl.DataFrame({"reason": [_fault(code, language, parsers) for code in codes]}, schema={"reason": pl.String})


def _fault(code: str, language: Language, parsers: list[ParserName]) -> str | None:
    """Any parser will do for a yes, and tree-sitter can give one without building our tree."""
    if "tree-sitter" in parsers and is_valid(code, language):
        return None
    return _parse(code, language, parsers)[-1]


def _parse(
    code: str, language: Language, parsers: list[ParserName]
) -> tuple[str | None, list[str] | None, list[int] | None, str | None]:
    reason = "empty"
    for parser in parsers if code.strip() else []:
        try:
            tree = _tree(code, language, parser)
        except Unparsable as refusal:
            reason = str(refusal)
        else:
            return (parser, *tree, None) if len(tree.labels) > 1 else (None, None, None, "empty")
    return None, None, None, reason


def _tree(code: str, language: Language, parser: ParserName) -> Tree:
    return parse_with_javalang(code) if parser == "javalang" else parse_with_tree_sitter(code, language)
