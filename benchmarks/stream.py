"""The stream's rate: generated listings through librdkafka's mock cluster, a real
stream process and real workers.

    uv run python -m benchmarks.stream [--records 10000] [--messages 10000]

It uses a throwaway data folder with SQLite. The mock cluster keeps 5 MB in a partition,
so send 20,000 at most.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.mock_kafka import MockKafka
from benchmarks.team_installation import COMMAND, DATASET, twinsift
from catalog.files.writing import save_table
from twinsift.demo.listings import generate_listings

STORED = "SELECT sum(applied) FROM streaming_stream"
LEFT_TO_DO = (
    "SELECT (wanted_change > matched_change) + (SELECT count(*) FROM "
    "streaming_outgoing) FROM catalog_dataset"
)


@contextmanager
def started(home: Path, kafka: MockKafka, *words: str) -> Iterator[Callable[[], None]]:
    """Gives a function that ends the benchmark if the process has ended."""
    ours = {
        "TWINSIFT_HOME": str(home),
        "DATABASE_URL": "",
        "REDIS_URL": "",
        "KAFKA_CONFIG": "",
    }
    environment = {**os.environ, **ours, "KAFKA_BROKERS": kafka.brokers}

    def require_alive() -> None:
        if process.poll() is not None:
            sys.exit(f"`twinsift {words[0]}` ended with {process.returncode}.")

    with subprocess.Popen(
        [*COMMAND, *words], env=environment, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield require_alive
        finally:
            process.terminate()


def measure(home: Path, kafka: MockKafka, rows: list[dict[str, str]]) -> float:
    def when(query: str, wanted: int) -> float:
        while database.execute(query).fetchall() != [(wanted,)]:
            check_server()
            check_stream()
            time.sleep(0.05)
        return time.perf_counter()

    def send(part: list[dict[str, str]]) -> None:
        for row in part:
            kafka.send(f"twinsift.{DATASET}.records", row["id"], row)
        kafka.flush()

    with (
        started(home, kafka, "serve", "--port", "0") as check_server,
        started(home, kafka, "stream", DATASET) as check_stream,
        closing(sqlite3.connect(home / "twinsift.sqlite3", timeout=60)) as database,
    ):
        sent = 0
        # The first waits for the processes to start and the group to form.
        for name, part in (
            ("", rows[:1]),
            ("One message", rows[1:2]),
            (f"{len(rows) - 2:,} messages", rows[2:]),
        ):
            began, sent = time.perf_counter(), sent + len(part)
            send(part)
            stored, published = when(STORED, sent) - began, when(LEFT_TO_DO, 0) - began
            if name:
                print(
                    f"{name}: stored in {stored:.1f} s ({len(part) / stored:,.0f} a "
                    f"second); matched and published in {published:.1f} s "
                    f"({len(part) / published:,.0f} a second)"
                )
    return len(part) / published


def rate(records: int = 10_000, messages: int = 10_000) -> float:
    """Records that are matched and published in a second."""
    rows = generate_listings(records + messages + 2).rows
    with TemporaryDirectory() as scratch, closing(MockKafka()) as kafka:
        home, file = Path(scratch, "home"), Path(scratch, "records.csv")
        save_table(file, list(rows[0]), [list(row.values()) for row in rows[:records]])
        twinsift(home, "import", DATASET, file, "--preset", "listings")
        twinsift(home, "run", DATASET)
        return measure(home, kafka, rows[records:])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--records", type=int, default=10_000, help="in the dataset beforehand"
    )
    parser.add_argument("--messages", type=int, default=10_000)
    options = parser.parse_args()
    rate(options.records, options.messages)


if __name__ == "__main__":
    main()
