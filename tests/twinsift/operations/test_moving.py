"""Real commands move an installation between databases and versions."""

import json
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.system.installation import Installation, read_csv, write_csv
from tests.twinsift.operations.support import new_database
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.slow
GENERATED = generate_listings(400, seed=3)


def label(twinsift, purpose, count):
    twinsift.call("sample", "flats", "--purpose", purpose, "-n", count, "--seed", 1)
    twinsift.call("tasks", "flats", "--out", path := twinsift.folder / "tasks.csv")
    tasks = [task for task in read_csv(path) if task["purpose"] == purpose]
    for task in tasks:
        task["label"] = (
            "same"
            if GENERATED.truth[task["left_id"]] == GENERATED.truth[task["right_id"]]
            else "different"
        )
    twinsift.call("labels", "import", "flats", write_csv(path, tasks))


def seen(twinsift):
    twinsift.call("export", "flats", "--out", path := twinsift.folder / "out.csv")
    report = json.loads(twinsift.call("report", "flats", "--json").stdout)
    return read_csv(path), report, twinsift.call("models", "flats").stdout


def contents(file):
    with ZipFile(file) as packed:
        # PostgreSQL keeps the keys of JSON in an order of its own.
        return {
            name: list(map(json.loads, raw.splitlines()))
            if name.startswith("tables/")
            else raw
            for name in packed.namelist()
            if name != "manifest.json"
            for raw in [packed.read(name)]
        }


@pytest.mark.services
def test_from_sqlite_to_postgresql_and_back(twinsift, tmp_path):
    twinsift.call(
        "import",
        "flats",
        write_csv(tmp_path / "in.csv", GENERATED.rows[:380]),
        "--preset",
        "listings",
    )
    twinsift.call("run", "flats")
    label(twinsift, "train", 60)
    twinsift.call("train", "flats", "--run")
    label(twinsift, "audit", 60)
    twinsift.call("user", "ann")
    twinsift.call("role", "flats", "ann", "lead")
    token, before = twinsift.call("token", "ann").stdout.strip(), seen(twinsift)
    twinsift.call("backup", first := tmp_path / "sqlite.zip")

    moved = Installation(tmp_path / "moved")
    with new_database() as moved.environment["DATABASE_URL"]:
        moved.call("restore", first)
        moved.call("backup", second := tmp_path / "postgresql.zip")
        assert contents(second) == contents(first)
        assert seen(moved) == before
        moved.call("import", "flats", write_csv(tmp_path / "in.csv", GENERATED.rows))
        moved.call("run", "flats")
        with moved.serving("serve") as server:
            ask = server.api(token, "flats")
            assert (ask("")["live_run"], ask("")["totals"]["records"]) == (
                3,
                len(GENERATED.rows),
            )
            assert "Stop it first" in moved.refusal("restore", first, "--replace")
            moved.call("backup", third := tmp_path / "serving.zip")
        after = seen(moved)
    assert list(moved.home.glob("twinsift.sqlite3*")) == []

    assert "--replace" in twinsift.refusal("restore", third)
    twinsift.call("restore", third, "--replace")
    assert seen(twinsift) == after


def test_a_backup_of_an_earlier_version_is_upgraded(twinsift, tmp_path):
    twinsift.call(
        "import", "flats", write_csv(tmp_path / "in.csv", GENERATED.rows[:20])
    )
    for app in ("operations", "streaming"):
        downgrade = [
            sys.executable,
            "-m",
            "django",
            "migrate",
            app,
            "zero",
            "--settings",
            "twinsift.settings",
        ]
        subprocess.run(downgrade, env=twinsift.environment, check=True)
    twinsift.call("backup", file := tmp_path / "old.zip")
    assert "tables/operations_report.jsonl" not in contents(file)
    new = Installation(tmp_path / "new")
    new.call("restore", file)
    assert "Records: 20." in new.call("daily", "flats").stderr
