"""Programs to trees, through an ordered list of parsers."""

from collections.abc import Sequence

import polars as pl
from joblib import Parallel, delayed

from okt_core.errors import OktError
from okt_core.settings import Language
from okt_core.syntax.java import parse_with_javalang
from okt_core.syntax.settings import ParserName, ParsingSettings
from okt_core.syntax.sitter import parse_with_tree_sitter
from okt_core.syntax.tree import Tree, Unparsable

PARSED = pl.Schema(
    {"parser": pl.String(), "labels": pl.List(pl.String), "parents": pl.List(pl.Int32), "reason": pl.String()}
)
CHUNK = 1000
CHUNKS_WORTH_PROCESSES = 4


def parse_programs(codes: Sequence[str], language: Language, settings: ParsingSettings) -> pl.DataFrame:
    """A row for each program: the parser that took it and its tree, or else the reason that none did."""
    parsers = _parsers_for(language, settings)
    programs = pl.DataFrame({"code": codes}, schema={"code": pl.String})
    distinct = programs.unique(maintain_order=True)
    chunks = [chunk["code"].to_list() for chunk in distinct.iter_slices(CHUNK)]
    # joblib's workers, unlike multiprocessing's, do not run the caller's script again.
    in_parallel = Parallel(n_jobs=-1 if len(chunks) >= CHUNKS_WORTH_PROCESSES else 1)
    parts = in_parallel(delayed(_parse_chunk)(chunk, language, parsers) for chunk in chunks)
    parsed = distinct.hstack(pl.concat([PARSED.to_frame(), *parts]))
    return programs.join(parsed, on="code", how="left", maintain_order="left").drop("code")


def _parsers_for(language: Language, settings: ParsingSettings) -> list[ParserName]:
    parsers = settings.parsers.get(language)
    if not parsers:
        raise OktError(f"parsing.parsers names no parser for {language}. Add `{language}: [tree-sitter]`.")
    if language != "java" and "javalang" in parsers:
        raise OktError(f"parsing.parsers.{language} names javalang, which reads only Java.")
    return parsers


def _parse_chunk(codes: list[str], language: Language, parsers: list[ParserName]) -> pl.DataFrame:
    rows = [_parse(code, language, parsers) for code in codes]
    return pl.DataFrame(dict(zip(PARSED, zip(*rows, strict=True), strict=True)), schema=PARSED)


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
