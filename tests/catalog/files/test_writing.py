import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.errors import Refusal
from catalog.files import xlsx
from catalog.files.reading import read_table
from catalog.files.writing import (
    WRITABLE,
    check_destination,
    escape,
    save_table,
    unescape,
    write_table,
)

AWKWARD = [
    "007",
    "3.10",
    "=SUM(A1:A9)",
    "{=A1}",
    "https://a.example/",
    'a,"b"\tc',
    "a\r\nb",
    " é😀 ",
    "<r>a & b</r>",
    "",
]


def written(
    suffix: str, columns: list[str], rows: list[list[str]], raw: bool = False
) -> bytes:
    file = io.BytesIO()
    write_table(file, suffix, columns, rows, raw=raw)
    return file.getvalue()


@pytest.mark.parametrize("suffix", WRITABLE)
def test_what_is_saved_reads_back(tmp_path: Path, suffix: str) -> None:
    path, rows = (
        tmp_path / f"out{suffix.upper()}",
        [[str(number), cell] for number, cell in enumerate(AWKWARD)],
    )
    save_table(path, ["id", "text"], iter(rows), raw=True)
    sheet = read_table(path)
    assert (sheet.columns, sheet.rows) == (["id", "text"], rows)
    assert list(tmp_path.iterdir()) == [path]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    cells=st.lists(st.text("ab1 ,;|\t\"'\\\r\n=-", max_size=8), min_size=1, max_size=5),
    suffix=st.sampled_from([".csv", ".tsv"]),
)
def test_any_text_survives_a_trip(
    tmp_path_factory: pytest.TempPathFactory, cells: list[str], suffix: str
) -> None:
    path = tmp_path_factory.getbasetemp() / f"trip{suffix}"
    rows = [[str(number), cell] for number, cell in enumerate(cells)]
    path.write_bytes(written(suffix, ["id", "text"], rows))
    assert [list(map(unescape, row)) for row in read_table(path).rows] == rows


@pytest.mark.parametrize(
    "cell",
    [
        "=1+1",
        "@SUM(A1)",
        "-2+3",
        "+cmd",
        " =1",
        "\tx",
        "\rx",
        "+7 912 345-67-89",
        "'=1",
    ],
)
def test_text_that_would_run_is_escaped(cell: str) -> None:
    assert escape(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell",
    [
        "-3.10",
        "+5",
        "-3,10",
        "-1e-5",
        "+79123456789",
        "-",
        "",
        "a=b",
        "'quoted'",
        "'-3",
    ],
)
def test_harmless_text_is_left_alone_both_ways(cell: str) -> None:
    assert escape(cell) == unescape(cell) == cell


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("'=+-@1.a \t\r", max_size=5))
def test_unescape_reverses_escape(cell: str) -> None:
    assert unescape(escape(cell)) == cell


def test_headers_are_escaped_too_unless_raw() -> None:
    assert (
        written(".csv", ["=a", "é"], [["@b", "-1"]]) == "'=a,é\r\n'@b,-1\r\n".encode()
    )
    assert (
        written(".tsv", ["=a", "b"], [["@b", "-1"]], raw=True) == b"=a\tb\r\n@b\t-1\r\n"
    )


def test_a_workbook_has_no_formulas_links_or_apostrophes() -> None:
    content = written(".xlsx", ["text"], [[cell] for cell in AWKWARD])
    xml = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=SUM(A1:A9)</t>" in xml
    assert "<f>" not in xml
    assert "<hyperlink" not in xml


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        (["text"], [["😀" * 16_384]], "Row 2, column “text” is longer"),
        (["text"], [["a"]] * 3, "at most 3 rows"),
        (["text"] * 16_385, [], "16,384 columns"),
    ],
)
def test_a_workbook_is_refused_rather_than_cut_short(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    columns: list[str],
    rows: list[list[str]],
    message: str,
) -> None:
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    path = tmp_path / "out.xlsx"
    path.write_text("earlier")
    with pytest.raises(Refusal, match=message):
        save_table(path, columns, rows)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.pdf", r"a \.pdf file"),
        ("out", "no suffix"),
        ("gone/out.csv", "does not exist"),
        (".", "is a folder"),
    ],
)
def test_a_bad_destination_is_refused_before_any_row(
    tmp_path: Path, name: str, message: str
) -> None:
    rows: Iterator[list[str]] = iter([["1"]])
    with pytest.raises(Refusal, match=message):
        save_table(tmp_path / name, ["id"], rows)
    assert list(rows) == [["1"]]


def test_checking_a_destination_leaves_nothing_behind(tmp_path: Path) -> None:
    check_destination(tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


def test_replacing_a_private_file_keeps_it_private(tmp_path: Path) -> None:
    path = tmp_path / "out.csv"
    path.touch(0o600)
    save_table(path, ["id"], [["1"]])
    assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o600, b"id\r\n1\r\n")
