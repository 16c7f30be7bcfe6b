"""Generated listings as files, made once and kept.

    uv run python -m benchmarks.listing_files FOLDER RECORDS

FOLDER gets records.csv, truth.csv, and later.csv: more listings of the same city, which
the first file lacks.
"""

import csv
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

LATER = 5000


def listings_in(folder: Path, records: int) -> Path:
    """In a process of its own, which gives the generator's memory back."""
    own = folder / str(records)
    if not (own / "truth.csv").exists():
        subprocess.run(
            [sys.executable, "-m", "benchmarks.listing_files", own, str(records)],
            check=True,
        )
    return own


def _write(path: Path, header: list[str], rows: Iterable[Mapping[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, header)
        writer.writeheader()
        writer.writerows(rows)


def main(folder: Path, records: int) -> None:
    from twinsift.demo.listings import generate_listings

    generated = generate_listings(records + LATER)
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "records.csv", list(generated.rows[0]), generated.rows[:records])
    _write(folder / "later.csv", list(generated.rows[0]), generated.rows[records:])
    _write(
        folder / "truth.csv",
        ["id", "entity"],
        ({"id": k, "entity": v} for k, v in generated.truth.items()),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
