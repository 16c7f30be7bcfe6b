"""`kill -9` at seeded moments. KILL_SEED and KILL_MOMENTS try others, or more."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.promises.folders import unpacked
from tests.searching import holding
from tests.support import SHOP
from tests.system.installation import Installation, alive, wait_for, write_csv
from tests.system.kills.scenes import COMMANDS, WORD, stored
from tests.twinsift.operations.support import new_database, running

SEED, MOMENTS = os.environ.get("KILL_SEED", ""), int(os.environ.get("KILL_MOMENTS", 3))


def killed_at(moment, twinsift, words):
    """With 0 it is left to end, and gives its number of moments."""
    counted, usual = twinsift.folder / "moments", twinsift.environment
    twinsift.environment = usual | {
        "PYTHONPATH": str(Path(__file__).with_name("hooks")),
        "KILL_AT": str(moment),
        "MOMENTS_FILE": str(counted),
    }
    done = twinsift.attempt(*words)
    twinsift.environment = usual
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return int(counted.read_text()) if done.returncode == 0 else None


def seeded(command, count):
    """One in each of some equal parts, so that the end is never left out."""
    chance = random.Random(SEED + command)
    return [
        1 + int((part + chance.random()) * count / MOMENTS) for part in range(MOMENTS)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_killed_command_changes_all_or_nothing_and_can_be_repeated(
    scenes, tmp_path, command
):
    words, whole = (
        COMMANDS[command].split(),
        scenes.installation(command, tmp_path / "0"),
    )
    before = stored(scenes.installation(command, tmp_path / "before"))
    count = killed_at(0, whole, words)
    after = stored(whole)
    for moment in set(seeded(command, count)):
        print("Killed at", moment, "of", count)
        twinsift = scenes.installation(command, tmp_path / str(moment))
        killed_at(moment, twinsift, words)
        found = stored(twinsift)
        assert found in (before, after)
        assert twinsift.attempt("doctor").returncode == 0
        if found != after or before == after:
            (twinsift.folder / "out/backup.zip").unlink(missing_ok=True)
            twinsift.call(*words)
            assert stored(twinsift) == after
        if command in ("erase", "delete"):
            assert holding(twinsift.home, WORD[1:]) == set()
        if command != "delete":
            twinsift.call("run", "shop")


@pytest.mark.slow
@pytest.mark.services
def test_a_restore_and_its_upgrade_are_killed_on_postgresql(scenes, tmp_path):
    words, count = (
        ("restore", scenes.matched.with_name("earlier.zip"), "--replace"),
        None,
    )
    for part in range(-1, MOMENTS):
        twinsift = Installation(tmp_path / str(part))
        with new_database() as twinsift.environment["DATABASE_URL"]:
            moment = seeded("postgresql", count)[part] if count else 0
            count = killed_at(moment, twinsift, words) or count
            if "shop" not in twinsift.call("datasets").stdout:
                twinsift.call(*words)
            assert "200 records" in twinsift.call("datasets").stdout
            twinsift.call("report", "shop")


def test_an_upgrade_that_is_killed_just_after_a_commit_goes_on(tmp_path):
    twinsift, _expected = unpacked("0.1.0", tmp_path)
    script = """
import os, django
from django.db.migrations.recorder import MigrationRecorder
django.setup()
from twinsift.operations import upgrading
MigrationRecorder.record_applied = lambda *_: os._exit(9)
upgrading.migrate()
"""
    environment = twinsift.environment | {"DJANGO_SETTINGS_MODULE": "twinsift.settings"}
    assert subprocess.call([sys.executable, "-c", script], env=environment) == 9
    assert "shop" in twinsift.call("datasets").stdout


def test_a_folder_whose_first_start_left_a_table_unrecorded_opens(twinsift):
    twinsift.home.mkdir()
    with closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database:
        database.execute("CREATE TABLE accounts_user (id integer)")
    twinsift.call("user", "ann")


HELD_COMMAND = """
import time, django
django.setup()
from catalog.jobs.leases import Lease
from twinsift.cli import main

def progress(lease, stage, fraction, report=Lease.progress):
    report(lease, stage, fraction)
    while stage == "scoring":
        time.sleep(0.1)
        report(lease, stage, fraction)

Lease.progress = progress
main()
"""


@contextmanager
def held(twinsift, *words):
    """A command that stays in the middle of its run, and is killed afterwards."""
    process = subprocess.Popen(
        [sys.executable, "-c", HELD_COMMAND, *words],
        env=twinsift.environment | {"DJANGO_SETTINGS_MODULE": "twinsift.settings"},
        stderr=subprocess.PIPE,
        text=True,
    )
    with process, running(process):
        assert any("Scoring pairs" in line for line in process.stderr)
        yield process


def test_a_killed_dedupe_leaves_no_record_although_no_command_follows(
    twinsift, tmp_path
):
    file = write_csv(tmp_path / "in.csv", SHOP)
    with held(twinsift, "dedupe", file, "--out", tmp_path / "out.csv") as process:
        assert holding(twinsift.home, "arnix")
        children = psutil.Process(process.pid).children()
    wait_for(lambda: not alive(children))
    assert holding(twinsift.home, "arnix") == set()


def test_a_run_is_cancelled_by_a_command_and_a_killed_one_needs_none(
    twinsift, tmp_path
):
    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP))
    with held(twinsift, "run", "shop") as process:
        assert "Cancel it first" in twinsift.refusal("delete", "shop", "--yes")
        twinsift.call("cancel", "shop")
        assert "Cancelled" in process.stderr.read()
    with held(twinsift, "run", "shop"):
        pass
    findings = json.loads(twinsift.call("doctor", "--json").stdout)
    assert any("has died" in one["detail"] for one in findings)
    twinsift.call("delete", "shop", "--yes")
