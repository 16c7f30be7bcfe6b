import csv
import gzip
import io
import re
from pathlib import Path
from typing import Any

import pytest

from catalog.errors import Refusal
from catalog.files import reading
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet

COLUMNS = ["id", "title", "area"]
ROWS = [
    ["007", "Светлая квартира у парка", "54,2"],
    ["8", "Кирпичный дом, баня и сад", "120"],
]


def saved(delimiter: str = ",", **dialect: Any) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows([COLUMNS, *ROWS])
    return text.getvalue()


def read(
    folder: Path, content: str | bytes, name: str = "in.csv", **options: Any
) -> Sheet:
    path = folder / "upload"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, name=name, **options)


SAME_TABLE = {
    "commas": saved(),
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "pipes": saved("|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "old Mac line ends": saved(lineterminator="\r"),
    "UTF-8 with a BOM": saved().encode("utf-8-sig"),
    "UTF-16": saved("\t").encode("utf-16"),
    "Windows Cyrillic": saved(";").encode("cp1251"),
    "sep line": "sep=^\r\n" + saved("^"),
    "title": "Listings\n" + saved(),
    "title with a comma": "Listings, March\n\n" + saved(";"),
    "padded title": "Listings;;\n;;\n" + saved(";"),
    "export details": "Exported,2026-03-01\nBy,Ada\n\n" + saved(),
    "empty rows": "\n" + saved().replace("\r\n", "\n,,\n  \n"),
    "empty columns": "".join(f";{line};;\n" for line in saved(";").splitlines()),
    "spare separator after data": saved()
    .replace("\r\n", ",\n")
    .replace("area,", "area"),
    "spaces after separators": saved(";", quoting=csv.QUOTE_ALL).replace(";", "; "),
    "title and spaces": "Listings\n" + saved(";").replace(";", "; "),
    "totals": saved(";") + "Итого;;174,2\n",
    "spaces around names": saved().replace("title", " title "),
    "header repeated": saved() + "id,title,area\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_reads_like_the_clean_file(tmp_path: Path, form: str) -> None:
    sheet = read(tmp_path, SAME_TABLE[form])
    assert (sheet.columns, sheet.rows) == (COLUMNS, ROWS)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(saved().encode(), mtime=0), "IN.CSV.GZ"),
        (saved("\t"), "in.tsv"),
        (saved(";"), "in.tsv"),
        (saved(), "in.txt"),
    ],
)
def test_the_original_name_decides_the_format(
    tmp_path: Path, content: str | bytes, name: str
) -> None:
    assert read(tmp_path, content, name) == Sheet(COLUMNS, ROWS, [2, 3], [])


@pytest.mark.parametrize(
    ("content", "table"),
    [
        (
            'id,title\n1,TV 32" black\n2,27"\n',
            [["id", "title"], ["1", 'TV 32" black'], ["2", '27"']],
        ),
        ("id,title\n1, Lamp \n2,NA\n", [["id", "title"], ["1", " Lamp "], ["2", "NA"]]),
        (
            "id,path\n1,C:\\a\\\n2,'x'\n",
            [["id", "path"], ["1", "C:\\a\\"], ["2", "'x'"]],
        ),
        ('name\n"Lee, Ada"\nname\n', [["name"], ["Lee, Ada"], ["name"]]),
        (
            'id, title, area\n1,"a, b", 5\n',
            [["id", "title", "area"], ["1", "a, b", "5"]],
        ),
        ("id,label\n1,\n2,\n", [["id", "label"], ["1", ""], ["2", ""]]),
        ("Tasks,\nid,label\n1,\n2,\n", [["id", "label"], ["1", ""], ["2", ""]]),
        ("id,name,2025\n1,a,5\n", [["id", "name", "2025"], ["1", "a", "5"]]),
        (",name\n0,a\n1,b\n", [["column_1", "name"], ["0", "a"], ["1", "b"]]),
        ("name\nLee, Ada\nRoe, Ben\n", [["name"], ["Lee, Ada"], ["Roe, Ben"]]),
        ("price\n$9\n$1,200\n$35\n", [["price"], ["$9"], ["$1,200"], ["$35"]]),
        ("BMI,name\n21,Ada\n", [["BMI", "name"], ["21", "Ada"]]),
        (
            'id\ttitle\n1\t"Polar" fridge\n2\t32" TV\n',
            [["id", "title"], ["1", '"Polar" fridge'], ["2", '32" TV']],
        ),
        ("id;title\n", [["id", "title"]]),
        ("BMW model,year\nX5,2020\n", [["BMW model", "year"], ["X5", "2020"]]),
    ],
)
def test_cells_are_kept_as_typed(
    tmp_path: Path, content: str, table: list[list[str]]
) -> None:
    sheet = read(tmp_path, content)
    assert [sheet.columns, *sheet.rows] == table


def test_a_long_cell_of_many_lines_is_one_row(tmp_path: Path) -> None:
    long = "a; b; c\r\n" * 30_000
    sheet = read(tmp_path, f'id,text\n1,"{long}"\n\n2,short\n')
    assert (sheet.rows, sheet.lines) == ([["1", long], ["2", "short"]], [2, 4])


def test_repeated_and_missing_names_never_take_another_columns_name(
    tmp_path: Path,
) -> None:
    sheet = read(tmp_path, "name,Name,,name_2\na,b,c,d\n")
    assert sheet.columns == ["name", "Name_3", "column_3", "name_2"]
    assert len(sheet.notes) == 2


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (SAME_TABLE["title"], "row 2, .*“Listings”.*header row"),
        (SAME_TABLE["Windows Cyrillic"], "guessed as windows-1251"),
        ("id,title,price\n1,a,5\n2,b\n", "fewer cells.*: 3"),
        ("id,price\n1,5\nTotal,5\n", "Row 3 holds totals"),
        ("id,area\n,m²\n1,54\n2,60\n", "Row 2 may be a row of units"),
        ("id:title\n1:a\n", "one column.*delimiter"),
    ],
)
def test_guesses_are_told(tmp_path: Path, content: str | bytes, note: str) -> None:
    (told,) = read(tmp_path, content).notes
    assert re.search(note, told)


@pytest.mark.parametrize(
    ("content", "options", "table"),
    [
        (
            "1,a\n2,b\n",
            {"header_row": 0},
            [["column_1", "column_2"], ["1", "a"], ["2", "b"]],
        ),
        ("a,b\nname,2025\nx,1\n", {"header_row": 2}, [["name", "2025"], ["x", "1"]]),
        ("name\nLee, Ada\n", {"delimiter": "none"}, [["name"], ["Lee, Ada"]]),
        ("id:title\n1:a\n", {"delimiter": ":"}, [["id", "title"], ["1", "a"]]),
        ("name\nCafé\n".encode("cp850"), {"encoding": "cp850"}, [["name"], ["Café"]]),
        (
            "name\nCafé\n".encode("utf-8-sig"),
            {"encoding": "utf-8"},
            [["name"], ["Café"]],
        ),
    ],
)
def test_options_settle_doubts(
    tmp_path: Path, content: str, options: dict[str, Any], table: list[list[str]]
) -> None:
    sheet = read(tmp_path, content, **options)
    assert [sheet.columns, *sheet.rows] == table


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "id,title\n1,a\n2,b,c\n3,d\n",
            {},
            "Row 3 has more cells .3.*delimiter header_row",
        ),
        ("id,title,label\n1,a,\n2,b,c,\n", {}, "Row 3 has more cells .4"),
        ("id,title\n1,a,b,c\n2,d,e,f\n", {}, "names only 2 of its 4.*header_row"),
        ('id,title\n1,"a\nb"\n2,"open\n3,c\n', {}, r"Row 3 \(line 4\) opens a quote"),
        ('id,title\n1,"open\n2,"b"\n', {}, "Row 2 .line 2. opens a quote"),
        ("venue\nAnnals,\n", {}, "Row 2 has more cells"),
        (saved().encode("utf-16-le"), {}, "holds a NUL.*encoding"),
        ("id,title\n1,a\0\n", {}, "Line 2 holds a NUL"),
        ("id,title\n1,a\0\n", {"encoding": "utf-8"}, "Line 2 holds a NUL"),
        (
            b"id,title\n1,\xed\xa0\x80\n",
            {"encoding": "utf-8"},
            "Line 2 is not valid utf-8.*encoding",
        ),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), {}, "holds a NUL.*encoding"),
        ("", {}, "empty"),
        ("\ufeff", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        ("id\n1\n", {"name": "in.pdf"}, "known file type.*csv"),
        ("id\n1\n", {"name": "in.csv.gz"}, "not a gzip"),
        (gzip.compress(b"id\n1\n", mtime=0)[:-6], {"name": "in.csv.gz"}, "cut short"),
        ("id\n1\n", {"encoding": "hex"}, "not a known text encoding.*encoding"),
        ("id\n1\n", {"delimiter": "::"}, "cannot separate.*delimiter"),
        ("id\n1\n", {"header_row": 9}, "Row 9.*header_row"),
        ("a," * 2000 + "a\n", {}, "more than 2,000 columns"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals_name_the_cause(
    tmp_path: Path, content: str | bytes, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(Refusal) as refused:
        read(tmp_path, content, **options)
    assert re.search(message, " ".join([str(refused.value), *refused.value.options]))


def test_a_missing_file_and_a_folder_are_refused(tmp_path: Path) -> None:
    with pytest.raises(Refusal, match=r"no such file.*gone\.csv"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(Refusal, match="is a folder"):
        read_table(tmp_path)


def test_the_size_limit_applies_after_unpacking(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(reading.limits, "MAX_BYTES", 2**20)
    with pytest.raises(Refusal, match="more than 1 MB"):
        read(tmp_path, gzip.compress(b"a\n" * 2**20), "in.csv.gz")


@pytest.mark.parametrize(
    "text",
    [
        "1,Lamp\n2,Desk\n",
        "Ada Lee,Leeds\nBen Roe,York\nCy Twombly,Bath\n",
        "Ada,Leeds\nBen,York\nCy,Leeds\n",
        "ada@mail.example,Ada\nben@mail.example,Ben\n",
        "Steel kettle\nOak desk\nWool blanket\n",
        "Ada Lee,,\nBen Roe,York,5\nCy Twombly,Bath,7\nDi Moss,Ely,9\n",
    ],
)
def test_a_file_with_no_header_loses_no_record(tmp_path, text):
    sheet = read(tmp_path, text)
    assert sheet.rows == [line.split(",") for line in text.splitlines()]
    assert "without a header" in sheet.notes[0]


@pytest.mark.parametrize(
    ("text", "is_doubtful"),
    [
        ("Full Name,Home Town\nAda Lee,Old Leeds\nBen Roe,New York\n", False),
        ("Etunimi,Sukunimi\nAda,Lehto\nBen,Koski\n", True),
        ("Firma,Sitz\nNord AG,Bad Ems\nWest KG,Bad Tölz\n", False),
    ],
)
def test_a_header_stays_one_in_any_language(tmp_path, text, is_doubtful):
    sheet = read(tmp_path, text)
    assert (len(sheet.rows), bool(sheet.notes)) == (2, is_doubtful)


@pytest.mark.parametrize(
    ("last", "is_kept"),
    [
        ("Total,,,60", False),
        (",Grand total:,,61", False),
        (",,,60", False),
        ("5,Total,Ely,60.5", True),
        (",,,7", True),
        ("5,Total Care,Ely,60", True),
    ],
)
def test_a_row_of_totals_is_no_record_but_a_firm_named_total_is(
    tmp_path, last, is_kept
):
    text = (
        "id,name,town,price\n1,Esso,Ely,10\n2,Aral,Bonn,20\n3,Q8,Bath,25\n4,BP,York,5\n"
    )
    assert len(read(tmp_path, f"{text}{last}\n").rows) == 4 + is_kept


@pytest.mark.parametrize(
    "cell",
    [
        "Hélène et Noël",
        "Zoë",
        "Peña",
        "Crème fraîche",
        "54 m²",
        "Bob’s – 5 €",
        "Müller",
    ],
)
def test_a_small_windows_1252_file_keeps_its_letters(tmp_path, cell):
    text = f"id,name\n1,{cell}\n2,Smith\n"
    assert read(tmp_path, text.encode("cp1252")).rows[0] == ["1", cell]
