"""An outside corpus of descriptions and code, read a pair at a time."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import ijson

from okt_core.errors import OktError

Entries = Iterator[tuple[str, str]]
DESCRIPTION_KEYS = ("description", "nl", "docstring", "prompt")


def read_corpus(path: Path) -> Entries:
    """Yield (description, code) from a JSON Lines file, or from a folder in either of Funcom's layouts."""
    pairs = _pairs(path)
    first = next(pairs, None)
    if first is None:
        raise OktError(f"generator.corpus: {path} holds no pairs of description and code.")
    return chain([first], pairs)


def _pairs(path: Path) -> Entries:
    if path.is_file():
        return _json_lines(path)
    for suffix, read in ("json", _json_object), ("train", _tab_separated):
        comments, functions = path / f"comments.{suffix}", path / f"functions.{suffix}"
        if comments.is_file() and functions.is_file():
            return _joined(comments, functions, read)
    raise OktError(
        f"generator.corpus: {path} is neither a JSON Lines file, nor a folder with functions.json and comments.json, "
        "nor one with functions.train and comments.train."
    )


def _joined(comments: Path, functions: Path, read: Callable[[Path], Entries]) -> Entries:
    """Match by id. Only comments that come before their function are held, so files in one order need no memory."""
    unread, held = read(comments), {}
    for key, code in read(functions):
        while key not in held:
            entry = next(unread, None)
            if entry is None:
                raise OktError(f"{comments} has no comment for function {key} of {functions.name}.")
            held[entry[0]] = entry[1]
        yield held.pop(key), code


def _json_object(file: Path) -> Entries:
    with file.open("rb") as stream:
        try:
            for key, text in ijson.kvitems(stream, ""):
                yield key, _text(text, f"{file}, id {key}")
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise OktError(f"{file} is not valid JSON in UTF-8: {error}") from None


def _tab_separated(file: Path) -> Entries:
    for place, line in _lines(file):
        key, tab, text = line.partition("\t")
        if not tab:
            raise OktError(f"{place}: expected an id, a tab, and then the text.")
        yield key.strip(), text.strip()


def _json_lines(file: Path) -> Entries:
    for place, line in _lines(file):
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise OktError(f"{place}: expected one JSON object on each line ({error.msg}).") from None
        keys = [key for key in DESCRIPTION_KEYS if key in record] if isinstance(record, dict) else []
        if not keys or "code" not in record:
            raise OktError(f"{place}: expected an object with `code` and one of: {', '.join(DESCRIPTION_KEYS)}.")
        yield _text(record[keys[0]], f"{place}, {keys[0]}"), _text(record["code"], f"{place}, code")


def _lines(file: Path) -> Entries:
    with file.open(encoding="utf-8-sig") as stream:
        try:
            yield from ((f"{file}, line {number}", line) for number, line in enumerate(stream, 1) if line.strip())
        except UnicodeDecodeError:
            raise OktError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise OktError(f"{place}: expected text, but found {value!r:.40}.")
    return value.encode(errors="replace").decode()  # JSON can spell half a surrogate pair, which no tokenizer takes
