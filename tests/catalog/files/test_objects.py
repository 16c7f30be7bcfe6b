from pathlib import Path

import pytest

from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet


def read(folder: Path, text: str, encoding: str = "utf-8") -> Sheet:
    path = folder / "in.jsonl"
    path.write_bytes(text.encode(encoding))
    return read_table(path)


def test_values_keep_their_spelling(tmp_path: Path) -> None:
    sheet = read(
        tmp_path,
        '{"id": 9007199254740993, "p": 3.10, "n": null, "b": true, "x": {"é": [1.50, '
        '"2", null]}}',
    )
    assert sheet.rows == [["9007199254740993", "3.10", "", "true", '[1.50, "2", null]']]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('{"id": 1}\r\n\r\n{"name": "a\u2028b", "id": 2}', [1, 3]),
        ('{\n"id": 1\n}\n{"name": "a\u2028b", "id": 2}\n', [1, 4]),
        ('[{"id": 1}, {"name": "a\u2028b", "id": 2}]', [1, 2]),
        ('{"records": [{"id": 1}, {"name": "a\u2028b", "id": 2}]}', [1, 2]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lines_and_arrays_give_the_same_table(
    tmp_path: Path, text: str, lines: list[int], encoding: str
) -> None:
    assert read(tmp_path, text, encoding) == Sheet(
        ["id", "name"], [["1", ""], ["2", "a\u2028b"]], lines, []
    )


def test_a_lone_record_is_not_mistaken_for_a_wrapper(tmp_path: Path) -> None:
    assert read(tmp_path, '{"id": 1, "photos": [{"url": "a"}]}').rows == [["1", "a"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": 1}\n{"id": 2\n{"id": 3}\n', "starts on line 2 is broken"),
        ('[{"id": 1},\n{"id": 2},\n{id: 3}]', "line 3 column 2"),
        ('{"id": 1}\n[2]\n', "Row 2 is not a JSON object"),
        ('{"id": 1}\n{"id": 2, "id": 3}', "line 2 has the key “id” twice"),
        ('{"id": 1}\n{"name": "\\ud83d"}', "Row 2 .*surrogate.*“name”"),
        ('{"na\\u0000me": 1}', "Row 1 holds a NUL"),
        ("[]", "empty"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_refusals_name_the_cause(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(Refusal, match=message):
        read(tmp_path, text)


def test_parsed_objects_make_the_same_table() -> None:
    sheet = sheet_from_objects(
        iter(
            [{"id": 1, "price": 3.5}, {}, {"id": "02", "tags": ["é", 1], "price": None}]
        )
    )
    assert sheet == Sheet(
        ["id", "price", "tags"], [["1", "3.5", ""], ["02", "", '["é", 1]']], [1, 3], []
    )
    assert sheet_from_objects([]) == Sheet([], [], [], [])
