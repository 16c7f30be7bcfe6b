"""A matched dataset with a full queue, made once and served from a throwaway copy."""

import csv
import json
import os
import re
import secrets
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg

DATASET = "flats"
TASKS = {"audit": 1000, "train": 3000}
COMMAND = [sys.executable, "-m", "twinsift"]
OUR_TABLES = re.compile(r"(accounts|annotation|catalog|evaluation)_(?!search)")


def twinsift(home: Path, *words: object, database: str = "") -> None:
    environment = {**os.environ, "TWINSIFT_HOME": str(home), "DATABASE_URL": database}
    subprocess.run(
        [*COMMAND, *map(str, words)],
        env=environment,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def prepare(folder: Path, records: int) -> dict[str, str]:
    """Makes `folder`/home on SQLite unless it is there, and returns each record's
    entity.
    """
    truth = folder / "truth.json"
    if not truth.exists():
        from twinsift.demo.listings import generate_listings

        generated, home = generate_listings(records), folder / "home"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        with (folder / "records.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(generated.rows[0]))
            writer.writeheader()
            writer.writerows(generated.rows)
        twinsift(
            home, "import", DATASET, folder / "records.csv", "--preset", "listings"
        )
        twinsift(home, "run", DATASET)
        for purpose, count in TASKS.items():
            twinsift(
                home, "sample", DATASET, "--purpose", purpose, "-n", count, "--seed", 1
            )
        truth.write_text(json.dumps(generated.truth))
    return json.loads(truth.read_text())


@contextmanager
def copy_of(folder: Path) -> Iterator[Path]:
    """Points this process's environment at a copy; with DATABASE_URL, in a new database
    on that server.
    """
    twinsift(folder / "home", "datasets")  # migrates it
    with TemporaryDirectory(dir=folder) as scratch:
        home = Path(shutil.copytree(folder / "home", Path(scratch) / "home"))
        os.environ |= {"TWINSIFT_HOME": str(home), "TWINSIFT_DAILY_AT": "off"}
        if not (server := os.environ.get("DATABASE_URL")):
            yield home
            return
        name = f"twinsift_benchmark_{secrets.token_hex(4)}"
        os.environ["DATABASE_URL"] = url = urlsplit(server)._replace(path=name).geturl()
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
            try:
                twinsift(home, "datasets", database=url)
                _copy_rows(home / "twinsift.sqlite3", url)
                admin.execute("CHECKPOINT")
                yield home
            finally:
                admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _copy_rows(file: Path, url: str) -> None:
    with (
        closing(sqlite3.connect(file)) as source,
        psycopg.connect(url, options="-c timezone=UTC") as target,
    ):
        tables = [
            name
            for (name,) in source.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            )
        ]
        for table in filter(OUR_TABLES.match, tables):
            rows = source.execute(f"SELECT * FROM {table}")
            columns = [f'"{column[0]}"' for column in rows.description]
            with target.cursor().copy(
                f"COPY {table} ({', '.join(columns)}) FROM STDIN"
            ) as copy:
                for row in rows:
                    copy.write_row(row)
            if '"id"' in columns and table != "catalog_upload":
                target.execute(
                    f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) "
                    f"FROM {table}"
                )
        target.commit()
        target.autocommit = True
        target.execute("VACUUM ANALYZE")  # as autovacuum would have, long before


@contextmanager
def serving(log: Path) -> Iterator[str]:
    """The address of `twinsift serve`, with real workers, on a free loopback port."""
    with (
        log.open("w") as output,
        subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=output) as server,
    ):
        try:
            while not (found := re.search(r"running at (\S+)/", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.2)
            yield found[1]
        finally:
            server.terminate()
