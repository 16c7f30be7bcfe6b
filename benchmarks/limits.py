"""How quickly files past a limit are refused, and how cost grows below the limits.

uv run python -m benchmarks.limits [refusals] [growth]
"""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from benchmarks import oversized
from benchmarks.commands import twinsift
from catalog.files.writing import save_table

RECORDS = 1000
Rows = list[list[str]]
random = Random(0)
WORDS = [
    "".join(random.choices(ascii_lowercase, k=random.randint(3, 9)))
    for _ in range(20_000)
]


def _words(count: int) -> str:
    return " ".join(random.choices(WORDS, k=count))


def _in_pairs(cells: Callable[[], list[str]]) -> Rows:
    things = [[_words(5), *cells()] for _ in range(RECORDS // 2)]
    return [
        [f"{title}{ending}", *rest]
        for title, *rest in things
        for ending in ("", " new")
    ]


def long_cells(characters: int) -> Rows:
    return _in_pairs(lambda: [_words(characters // 7)])


def wide_table(columns: int) -> Rows:
    return _in_pairs(
        lambda: [
            _words(2) if at % 2 else str(random.randrange(10_000))
            for at in range(columns - 1)
        ]
    )


def huge_cluster(members: int) -> Rows:
    """Copies of one record with one word in ten changed, among as many others."""
    title, text = _words(5), _words(9)
    return [
        row
        for _ in range(members)
        for row in ([title, f"{text} {_words(1)}"], [_words(5), _words(10)])
    ]


# A usual size, and ten times that.
SHAPES = {long_cells: (1000, 10_000), wide_table: (50, 500), huge_cluster: (500, 5000)}


def refusals(folder: Path) -> None:
    for name, (write, expected) in oversized.FILES.items():
        write(folder / name)
        done = oversized.read_capped(folder / name)
        if expected not in done.stdout:
            sys.exit(
                f"{name} was not refused for its limit: {done.stdout}{done.stderr}"
            )
        _message, seconds, megabytes = json.loads(done.stdout)
        print(f"{name}: refused in {seconds:.2f} s, peak {megabytes} MB", flush=True)


def growth(folder: Path) -> None:
    twinsift(folder / "home", "datasets")
    for shape, sizes in SHAPES.items():
        for size in sizes:
            rows = shape(size)
            save_table(
                folder / "in.csv",
                ["title", *(f"field {at}" for at in range(1, len(rows[0])))],
                rows,
            )
            cost = twinsift(
                folder / "home",
                "dedupe",
                folder / "in.csv",
                "--out",
                folder / "out.jsonl",
            )
            clusters = {
                json.loads(line)["cluster_id"]
                for line in (folder / "out.jsonl").read_text().splitlines()
            }
            found = f"{len(rows):,} records in {len(clusters):,} clusters"
            print(
                f"{shape.__name__} {size:,}: {cost.seconds:.1f} s, "
                f"{cost.megabytes:.0f} MB, {found}",
                flush=True,
            )


def main() -> None:
    parts = {"refusals": refusals, "growth": growth}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        with TemporaryDirectory() as folder:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
