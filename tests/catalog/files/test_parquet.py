from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from catalog.errors import Refusal
from catalog.files.reading import read_table


def read(folder, **columns):
    write_table(pa.table(columns), folder / "in.parquet")
    return read_table(folder / "in.parquet")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["007", None, "NA"], ["007", "", "NA"]),
        ([9007199254740993, None], ["9007199254740993", ""]),
        ([1.0, float("nan"), 1e20, -3.1], ["1", "", "100000000000000000000", "-3.1"]),
        (pa.array([0.1, 55.75], pa.float32()), ["0.1", "55.75"]),
        ([Decimal("3.10")], ["3.10"]),
        ([True], ["TRUE"]),
        ([date(2026, 3, 1)], ["2026-03-01"]),
        (
            pa.array([datetime(2026, 3, 1, 9, 30)], pa.timestamp("ns")),
            ["2026-03-01T09:30:00"],
        ),
        ([datetime(2026, 3, 1, tzinfo=UTC)], ["2026-03-01T00:00:00+00:00"]),
        ([["a.jpg", "б.jpg"]], ['["a.jpg", "б.jpg"]']),
        ([{"floor": 3}], ["3"]),
        (["Тверь".encode()], ["Тверь"]),
        (pa.array(["flat", "flat"]).dictionary_encode(), ["flat", "flat"]),
    ],
)
def test_typed_values_become_plain_text(tmp_path, values, expected):
    assert [
        row[1] for row in read(tmp_path, id=range(len(values)), value=values).rows
    ] == expected


def test_empty_rows_and_saved_row_numbers_are_dropped(tmp_path):
    sheet = read(tmp_path, title=["a", None, "c"], __index_level_0__=[4, 7, 9])
    assert (sheet.columns, sheet.rows, sheet.lines) == (
        ["title"],
        [["a"], ["c"]],
        [1, 3],
    )


@pytest.mark.parametrize(
    ("value", "cause"),
    [(b"\xff\xd8", "“photo” holds binary data"), ("a\0", "Row 1 holds a NUL")],
)
def test_what_is_no_text_is_refused(tmp_path, value, cause):
    with pytest.raises(Refusal, match=cause):
        read(tmp_path, photo=[value])


def test_a_damaged_file_is_refused(tmp_path):
    read(tmp_path, title=["a"])
    (path := tmp_path / "in.parquet").write_bytes(path.read_bytes()[:-20])
    with pytest.raises(Refusal, match="Parquet file cannot be read"):
        read_table(path)
