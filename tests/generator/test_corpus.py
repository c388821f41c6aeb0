import json

import pytest

from okt_core.errors import OktError
from okt_core.generator.corpus import read_corpus

PAIRS = [("adds é", "int add ( )"), ("negates", "int negate ( )")]


def test_funcom_json_is_matched_by_id_in_any_order(tmp_path):
    (tmp_path / "functions.json").write_text(json.dumps({"7": PAIRS[0][1], "9": PAIRS[1][1]}))
    (tmp_path / "comments.json").write_text(json.dumps({"9": PAIRS[1][0], "8": "unused", "7": PAIRS[0][0]}))
    assert list(read_corpus(tmp_path)) == PAIRS


def test_tokenised_funcom_as_windows_saves_it(tmp_path):
    (tmp_path / "functions.train").write_bytes("7\tint add ( )\r\n\r\n9\tint negate ( )".encode("utf-8-sig"))
    (tmp_path / "comments.train").write_bytes("7\tadds é\n9\tnegates\n".encode())
    assert list(read_corpus(tmp_path)) == PAIRS


def test_json_lines_are_read_only_as_far_as_they_are_needed(tmp_path):
    file = tmp_path / "pairs.jsonl"
    file.write_text('{"nl": "a", "code": "b"}\n\n{"description": "c \\ud800", "code": "d"}\n{broken\n')
    pairs = read_corpus(file)
    assert [next(pairs), next(pairs)] == [("a", "b"), ("c ?", "d")]
    with pytest.raises(OktError, match=r"pairs\.jsonl, line 4"):
        next(pairs)


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "absent", "neither a JSON Lines file"),
        ({"a": b'{"code": "x"}'}, "a", "line 1: expected an object with `code` and one of"),
        ({"a": b'{"nl": null, "code": "x"}'}, "a", "line 1, nl: expected text"),
        ({"a": b'{"nl": "\xe9", "code": "x"}'}, "a", "not UTF-8"),
        ({"functions.train": b"1\tx", "comments.train": b"2\ty"}, ".", "no comment for function 1"),
        ({"functions.train": b"1 x", "comments.train": b"1\ty"}, ".", "functions.train, line 1: expected an id, a tab"),
        ({"functions.json": b'{"1": "x', "comments.json": b"{}"}, ".", "functions.json is not valid JSON"),
        ({"functions.json": b'["x"]', "comments.json": b"{}"}, ".", "holds no pairs"),
    ],
)
def test_faults_name_their_place(tmp_path, files, path, message):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(OktError, match=message):
        list(read_corpus(tmp_path / path))
