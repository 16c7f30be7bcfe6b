from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest
from xlsxwriter import Workbook

from catalog.errors import Refusal
from catalog.files.reading import read_table


def workbook(folder: Path, **sheets: list[list[object]]) -> Path:
    path = folder / "in.xlsx"
    with Workbook(path) as book:
        formats = {
            date: "dd/mm/yyyy",
            datetime: "dd/mm/yyyy hh:mm",
            time: "hh:mm",
            timedelta: "[h]:mm:ss",
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name == "hidden":
                sheet.hide()
            for row, values in enumerate(rows):
                for column, value in enumerate(values):
                    style = (
                        book.add_format({"num_format": formats[type(value)]})
                        if type(value) in formats
                        else None
                    )
                    sheet.write(row, column, value, style)
    return path


def test_typed_cells_become_plain_text(tmp_path: Path) -> None:
    expected = {
        "1": 1,
        "100": 100.0,
        "-3.1": -3.1,
        "0.00001": 1e-5,
        "4600000000017": 4600000000017,
        "100000000000000000000": 1e20,
        "007": "007",
        "FALSE": False,
        "2026-03-01": date(2026, 3, 1),
        "2026-03-01T09:30:00": datetime(2026, 3, 1, 9, 30),
        "09:30:00": time(9, 30),
        "26:05:00": timedelta(hours=26, minutes=5),
    }
    path = workbook(
        tmp_path, data=[["value"], *([value] for value in expected.values())]
    )
    assert [cell for (cell,) in read_table(path).rows] == list(expected)


def test_a_table_away_from_the_corner_keeps_its_row_numbers(tmp_path: Path) -> None:
    path = workbook(
        tmp_path,
        data=[[], ["Labels"], [], ["", "left", "right"], ["", 1, 2], [], ["", 3, 4]],
    )
    sheet = read_table(path)
    assert (sheet.columns, sheet.rows, sheet.lines) == (
        ["left", "right"],
        [["1", "2"], ["3", "4"]],
        [5, 7],
    )


def test_empty_and_hidden_sheets_are_passed_over(tmp_path: Path) -> None:
    sheet = read_table(
        workbook(tmp_path, blank=[], data=[["id", "name"], [1, "a"]], hidden=[["x"]])
    )
    assert sheet.rows == [["1", "a"]]
    assert "“hidden”" in sheet.notes[0]


def test_several_sheets_need_a_choice(tmp_path: Path) -> None:
    path = workbook(tmp_path, North=[["id"], [1]], South=[["id"], [2]])
    assert read_table(path, sheet="south").rows == [["2"]]
    with pytest.raises(Refusal, match=r"“North”, “South”.*Choose one"):
        read_table(path)
    with pytest.raises(Refusal, match=r"no sheet “East”.*“North”"):
        read_table(path, sheet="East")


@pytest.mark.parametrize(
    ("rows", "message"), [([], "empty"), ([["id"], ["a\0"]], "Row 2 holds a NUL")]
)
def test_unusable_content_is_refused(
    tmp_path: Path, rows: list[list[object]], message: str
) -> None:
    with pytest.raises(Refusal, match=message):
        read_table(workbook(tmp_path, data=rows))


def test_a_damaged_workbook_is_refused(tmp_path: Path) -> None:
    path = workbook(tmp_path, data=[["id"], [1]])
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(Refusal, match="damaged"):
        read_table(path)


def test_a_code_keeps_the_zeros_that_its_format_shows(tmp_path):
    shown = {
        ("00000", 501): "00501",
        ("00000", 1234567): "1234567",
        (r"00000\-0000", 5010001): "00501-0001",
        ('"K-"000', 7): "K-007",
        ("#,##0.00", 1200): "1200",
        ("00000", 1.5): "1.5",
    }
    with Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(2, 1, "zip")
        for row, (form, number) in enumerate(shown, start=3):
            sheet.write(row, 1, number, book.add_format({"num_format": form}))
    assert [cell for (cell,) in read_table(tmp_path / "in.xlsx").rows] == [
        *shown.values()
    ]
