"""How a first run grows with the dataset: time by stage, peak memory, disk and F1, on
generated listings.

    uv run python -m benchmarks.scale FOLDER [RECORDS ...]

Each size is imported and matched by the commands, on SQLite, in FOLDER/RECORDS/home.
That stays, for `benchmarks.live`. Memory is the peak sum over the command's processes,
with the files that they have mapped.
"""

import argparse
import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.listing_files import listings_in
from benchmarks.team_installation import COMMAND, DATASET

SIZES = (10_000, 100_000, 1_000_000)
GIGABYTE = 1e9


@dataclass
class Watched:
    seconds: float = 0
    memory: int = 0
    disk: int = 0
    run_seconds: float = 0
    memory_by_stage: dict[str, float] = field(default_factory=dict)


def watch(home: Path, *words: object) -> Watched:
    log, found, started = home.with_name("log"), Watched(), time.perf_counter()
    environment = {
        **os.environ,
        "TWINSIFT_HOME": str(home),
        "DATABASE_URL": "",
        "REDIS_URL": "",
    }
    with (
        log.open("w") as output,
        psutil.Popen(
            [*COMMAND, *map(str, words)], env=environment, stderr=output
        ) as command,
    ):
        while command.poll() is None:
            with suppress(psutil.Error, OSError):  # a helper or a file may go meanwhile
                memory = sum(
                    one.memory_full_info().pss
                    for one in (command, *command.children(recursive=True))
                )
                stage = "".join(log.read_text().splitlines()[-1:])
                stage = re.split("[.:]", stage)[0][:24]
                found.memory_by_stage[stage] = max(
                    found.memory_by_stage.get(stage, 0), round(memory / GIGABYTE, 1)
                )
                found.memory, found.disk = (
                    max(found.memory, memory),
                    max(found.disk, size_of(home)),
                )
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                command.wait(min(0.2 + (time.perf_counter() - started) / 100, 2))
    if command.returncode:
        sys.exit(log.read_text())
    found.seconds = time.perf_counter() - started
    return found


def size_of(folder: Path) -> int:
    return sum(
        {
            stat.st_ino: stat.st_size for stat in map(Path.stat, folder.rglob("*"))
        }.values()
    )


def query(home: Path, sql: str) -> Iterator[tuple]:
    with closing(sqlite3.connect(home / "twinsift.sqlite3")) as database:
        yield from database.execute(sql)


def last_timings(home: Path) -> dict[str, float]:
    return json.loads(
        next(
            query(
                home,
                "SELECT timings FROM catalog_job WHERE kind = 'run' ORDER BY id DESC",
            )
        )[0]
    )


def live_clusters(home: Path) -> dict[str, int]:
    return dict(
        query(
            home,
            "SELECT key, cluster FROM catalog_membership m JOIN catalog_record r ON "
            "r.id = m.record_id WHERE generation = (SELECT max(generation) FROM "
            "catalog_membership)",
        )
    )


def pairs_in(labels: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def measure(folder: Path) -> Watched:
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    imported = watch(
        home, "import", DATASET, folder / "records.csv", "--preset", "listings"
    )
    ran = watch(home, "run", DATASET)
    with (folder / "truth.csv").open(newline="") as file:
        truth = {row["id"]: row["entity"] for row in csv.DictReader(file)}
    clusters = live_clusters(home)
    right = pairs_in((cluster, truth[key]) for key, cluster in clusters.items())
    merged, true = pairs_in(clusters.values()), pairs_in(truth[key] for key in clusters)
    print(
        f"{len(clusters):,} records: import {imported.seconds:.0f} s, run "
        f"{ran.seconds:.0f} s"
    )
    print(
        "  "
        + ", ".join(
            f"{stage} {seconds:.0f} s" for stage, seconds in last_timings(home).items()
        )
    )
    print(
        f"  peak memory: import {imported.memory / GIGABYTE:.1f} GB, run "
        f"{ran.memory / GIGABYTE:.1f} GB"
    )
    print(
        "  "
        + ", ".join(
            f"{stage} {size} GB" for stage, size in ran.memory_by_stage.items() if stage
        )
    )
    print(
        f"  disk: {size_of(home) / GIGABYTE:.1f} GB after the run, "
        f"{ran.disk / GIGABYTE:.1f} GB at most"
    )
    print(
        f"  precision {right / merged:.1%}, recall {right / true:.1%}, F1 "
        f"{2 * right / (merged + true):.1%}",
        flush=True,
    )
    memory = max(imported.memory, ran.memory)
    return Watched(imported.seconds + ran.seconds, memory, size_of(home), ran.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    options = parser.parse_args()
    seconds = {
        size: measure(listings_in(options.folder, size)).seconds
        for size in options.sizes
    }
    for small, large in pairwise(seconds):
        print(
            f"{large / small:g} times the records took "
            f"{seconds[large] / seconds[small]:.1f} times as long"
        )


if __name__ == "__main__":
    main()
