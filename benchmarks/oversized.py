"""Files that are just past each limit, and reading one in a process whose memory and
time are capped.
"""

import gzip
import json
import resource
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.reading import read_table

MOST_MEMORY, MOST_CPU_SECONDS = 2**30, 60
MEGABYTE = 2**20


def _large(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)


def _large_unpacked(path: Path) -> None:
    path.write_bytes(
        gzip.compress(b"a,b\n" * (MEGABYTE // 4)) * (8 * limits.MAX_BYTES // MEGABYTE)
    )


def _large_workbook(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(limits.MAX_BYTES // MEGABYTE + 1):
            part.write(b" " * MEGABYTE)


def _stray_cell(*places: tuple[int, int]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        from xlsxwriter import Workbook

        with Workbook(path) as book:
            sheet = book.add_worksheet()
            for place in places:
                sheet.write(*place, "x")

    return write


def _tall_parquet(path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import write_table

    write_table(pa.table({"id": pa.nulls(limits.MAX_ROWS + 1, pa.int8())}), path)


def _repeating_parquet(path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import write_table

    texts = pa.DictionaryArray.from_arrays(
        pa.array([0] * 100_000, pa.int32()), ["x" * limits.MAX_CELL_LENGTH]
    )
    write_table(pa.table({"text": texts}), path, store_schema=False)


def _text(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda path: path.write_text(make())


def _names(count: int) -> str:
    return ",".join(f"name{number}" for number in range(count)) + "\n"


def _sparse_json() -> str:
    rows = limits.MAX_CELLS // limits.MAX_COLUMNS + 1
    return "\n".join(
        json.dumps({f"name{row % limits.MAX_COLUMNS}": "x"}) for row in range(rows)
    )


# For each file's name: how it is written, and what the refusal must say.
FILES: dict[str, tuple[Callable[[Path], object], str]] = {
    "size.csv": (_large, "1,024 MB"),
    "unpacked-size.csv.gz": (_large_unpacked, "1,024 MB"),
    "unpacked-size.xlsx": (_large_workbook, "1,024 MB"),
    "unpacked-size.parquet": (_repeating_parquet, "1,024 MB"),
    "columns.csv": (
        _text(lambda: _names(100_000) + "1," * 99_999 + "1\n"),
        "2,000 columns",
    ),
    "rows.csv": (_text(lambda: "id\n" + "1\n" * 2 * limits.MAX_ROWS), "5,000,000 rows"),
    "rows.parquet": (_tall_parquet, "5,000,000 rows"),
    "cells.csv": (
        _text(lambda: _names(2000) + ("1," * 1999 + "1\n") * 200 + "1\n" * 50_000),
        "100,000,000 cells",
    ),
    "cells.jsonl": (_text(_sparse_json), "100,000,000 cells"),
    "cells.xlsx": (_stray_cell((0, 0), (1_048_575, 16_383)), "100,000,000 cells"),
    "far-cell.xlsx": (_stray_cell((1_048_575, 16_383)), "100,000,000 cells"),
    "cell-length.csv": (
        _text(lambda: f"id,text\n1,a\n2,{'word ' * 2_000_000}\n"),
        "Row 3 has a cell of more than",
    ),
    "name-length.csv": (_text(lambda: f"id,{'x' * 1001}\n1,a\n"), "1,000 characters"),
    "depth.json": (
        _text(lambda: '[{"a": ' + "[" * 101 + "]" * 101 + "}]"),
        "100 levels",
    ),
    "endless-depth.json": (_text(lambda: "[" * 10_000_000), "100 levels"),
}


def read_capped(path: Path) -> subprocess.CompletedProcess[str]:
    """Prints the refusal, the seconds that it took and the peak megabytes, as JSON."""
    return subprocess.run(
        [sys.executable, "-m", __name__, str(path)], capture_output=True, text=True
    )


if __name__ == "__main__":
    import time

    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    start = time.perf_counter()
    try:
        read_table(Path(sys.argv[1]))
    except Refusal as refusal:
        peak = next(
            line
            for line in Path("/proc/self/status").read_text().splitlines()
            if line.startswith("VmHWM")
        )
        print(
            json.dumps(
                [
                    str(refusal),
                    time.perf_counter() - start,
                    int(peak.split()[1]) // 1024,
                ]
            )
        )
