"""The time and peak memory of importing a large Parquet file and a large XML feed.

    python -m benchmarks.imports [--rows 1000000] [--megabytes 500]

Both are generated. Each is imported by the command into a new data folder, and then
again, which compares every row with its record.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from catalog.files.writing import save_table

COLUMNS = ("id", "title", "description", "link", "price", "gtin", "brand", "color")
_SYLLABLES = [one + other for one in "bdfgklmnprstvz" for other in "aeiou"]


def offers(words_of_description: int) -> Iterator[list[str]]:
    rng = Random(0)
    words = [
        "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))) for _ in range(50_000)
    ]
    for number in count():
        yield [
            f"o{rng.getrandbits(48):x}-{number}",
            " ".join(rng.choices(words, k=6)).title(),
            " ".join(rng.choices(words, k=words_of_description)),
            f"https://shop.example/p/{number}",
            f"{rng.uniform(1, 900):.2f} EUR",
            str(rng.randrange(10**12, 10**13)),
            rng.choice(words[:300]),
            rng.choice(words[300:312]),
        ]


def write_parquet(path: Path, rows: int) -> None:
    save_table(path, COLUMNS, islice(offers(20), rows))


def write_feed(path: Path, megabytes: float) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('<rss xmlns:g="http://base.google.com/ns/1.0"><channel>\n')
        size = 0
        for offer in offers(100):
            cells = zip(COLUMNS, map(escape, offer), strict=True)
            item = "".join(f"<g:{name}>{text}</g:{name}>" for name, text in cells)
            size += file.write(f"<item>{item}</item>\n")
            if size >= megabytes * 2**20:
                break
        file.write("</channel></rss>\n")


def measure(home: Path, *words: object) -> tuple[str, float, float]:
    """The command's last line, its seconds, and its peak resident megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "twinsift", *map(str, words)],
        env=os.environ | {"TWINSIFT_HOME": str(home)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        said = process.stderr.read() if process.stderr else ""
        _id, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    return said.splitlines()[-1], time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=float, default=500)
    given = parser.parse_args()
    for name, write, size in (
        ("offers.parquet", write_parquet, given.rows),
        ("feed.xml", write_feed, given.megabytes),
    ):
        with TemporaryDirectory() as folder:
            write(path := Path(folder, name), size)
            print(f"{name}, {path.stat().st_size / 2**20:.0f} MB")
            for _time in range(2):
                said, seconds, peak = measure(
                    Path(folder, "home"), "import", "offers", path
                )
                print(f"  {seconds:4.0f} s {peak:5.0f} MB  {said}", flush=True)


if __name__ == "__main__":
    main()
