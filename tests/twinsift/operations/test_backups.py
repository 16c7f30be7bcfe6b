"""Backup and restore in this process, on whichever database the tests use."""

import json
import shutil
from zipfile import ZipFile

import pytest
from django.apps import apps

from annotation import record_changes
from catalog import temporary
from catalog.accounts import tokens
from catalog.errors import Refusal
from catalog.models.datasets import RESTORED_FILE
from catalog.records import search
from catalog.streams.models import Stream
from tests.searching import holding
from tests.support import SHOP, groups, load, run, say
from twinsift.operations import heartbeats, upgrading
from twinsift.operations.backups import restoring, saving
from twinsift.operations.backups.saving import back_up
from twinsift.streaming import clients, streams
from twinsift.streaming.relay import Relay
from twinsift.streaming.restores import catch_up
from twinsift.streaming.topics import Topics

ODD = {
    "id": "007",
    "source": "north",
    "title": 'Příliš "žluťoučký"\\N\t\r\n\u2028 кофе 😀',
    "price": "1.10",
}


@pytest.fixture
def shop(transactional_db, settings, tmp_path, alice):
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    (settings.HOME / "secret-key").write_text("the key")
    dataset = load([*SHOP, ODD])
    run(dataset)
    streams.turn_on(dataset)
    say(dataset, "c1 d1", "same", alice)
    return dataset


def restore(file, replace=False):
    restoring.restore(file, replace)
    upgrading.migrate()


def everything(home):
    rows = {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models()
    }
    return rows, {
        path: path.read_bytes()
        for path in home.rglob("*")
        if path.is_file() and path.suffix != ".lock" and path.name != RESTORED_FILE
    }


def altered(source, target, change):
    with ZipFile(source) as old, ZipFile(target, "w") as new:
        for name, content in change(
            {name: old.read(name) for name in old.namelist()}
        ).items():
            new.writestr(name, content)
    return target


def test_a_restore_brings_back_every_row_and_file_and_work_goes_on(
    shop, settings, tmp_path
):
    before, file = everything(settings.HOME), tmp_path / "backup.zip"
    back_up(file)
    assert file.stat().st_mode & 0o077 == 0
    load([{"id": "1", "title": "Lamp"}], name="other")
    say(shop, "b1 b2", "different")
    run(shop)
    with pytest.raises(Refusal, match=r"in use .*datasets: 2"):
        restore(file)
    restore(file, replace=True)
    assert everything(settings.HOME) == before

    load(
        [
            {
                "id": "e2",
                "source": "north",
                "title": "Brontek D18 cordless drill",
                "price": "88",
            }
        ]
    )
    run(shop)
    assert groups(shop) == {"a1 a2 a3", "b1 b2", "c1 d1", "e1 e2"}
    assert [version.record.key for version in search.search(shop, "zlutoucky")] == [
        "007"
    ]


def test_what_cannot_be_backed_up_or_restored_is_refused_and_changes_nothing(
    shop, settings, tmp_path
):
    file, bad = tmp_path / "backup.zip", tmp_path / "bad.zip"
    back_up(file)
    for cause, path in {
        "exists": file,
        "could not be written": tmp_path / "no/a",
        "among": shop.folder / "a",
    }.items():
        with pytest.raises(Refusal, match=cause):
            back_up(path)
    say(shop, "b1 b2", "different")
    before = everything(settings.HOME)

    def from_the_future(parts):
        manifest = json.loads(parts["manifest.json"])
        manifest["migrations"].append(["catalog", "9999_future"])
        return parts | {"manifest.json": json.dumps(manifest)}

    def with_a_stray_file(parts):
        parts["files/datasets/../../stray"] = parts.pop(
            next(name for name in parts if name.startswith("files/"))
        )
        return parts

    for cause, change in {
        "not a file that": lambda _parts: {"notes.txt": ""},
        "later Twinsift": from_the_future,
        "names the file": with_a_stray_file,
        "0 of its 9 rows": lambda parts: parts | {"tables/catalog_record.jsonl": ""},
    }.items():
        with pytest.raises(Refusal, match=cause):
            restore(altered(file, bad, change), replace=True)
    bad.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(Refusal, match="damaged"):
        restore(bad, replace=True)
    assert everything(settings.HOME) == before
    heartbeats.note("scheduler")
    with pytest.raises(Refusal, match=r"scheduler\. Stop them first"):
        restore(file, replace=True)


def test_a_backup_holds_nothing_that_signs_anyone_in(shop, client, alice, tmp_path):
    client.force_login(alice)
    token, folder = tokens.issue(alice, "tests"), tmp_path / "backups"
    folder.mkdir()
    back_up(folder / "backup.zip")
    assert holding(folder, "Marnix")
    for secret in ("the key", client.session.session_key, token):
        assert holding(folder, secret) == set()


def test_a_backup_between_an_erasure_and_its_run_has_none_of_the_text(shop, tmp_path):
    record_changes.erase(shop, [shop.records.get(key="c1")])
    (folder := tmp_path / "backups").mkdir()
    back_up(folder / "backup.zip")
    assert holding(folder, "arnix") == set()
    restore(folder / "backup.zip", replace=True)
    run(shop)
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}


def test_a_record_that_came_and_was_erased_after_a_backup_stays_erased(shop, tmp_path):
    later = [{"id": "z", "source": "north", "title": "Qwzanthippe"}]
    back_up(tmp_path / "backup.zip")
    record_changes.erase(load(later), [shop.records.get(key="z")])
    restore(tmp_path / "backup.zip", replace=True)
    assert not search.search(load(later), "qwz").exists()


@pytest.mark.parametrize("was_streaming", [True, False])
def test_a_restored_stream_takes_back_later_groups_and_skips_no_message(
    shop, kafka, tmp_path, was_streaming
):
    def published():
        streams.turn_on(shop)
        catch_up(shop, Topics())
        relay = Relay(shop, clients.producer())
        while relay.send_some():
            pass
        return set(map(int, kafka.table("twinsift.shop.groups")))

    if was_streaming:
        Stream.objects.update(places={"0": [7, "digest"]})
    else:
        streams.turn_off(shop)
    back_up(tmp_path / "backup.zip")
    before = published()
    say(shop, "b1 b2", "different")
    assert published() > before
    restore(tmp_path / "backup.zip", replace=True)
    assert published() == before
    assert Stream.objects.get().places["0"][0] == (7 if was_streaming else 0)


def test_what_a_killed_deletion_left_takes_nothing_that_is_restored(shop, tmp_path):
    back_up(tmp_path / "backup.zip")
    with temporary.folder(shop.folder) as held:
        shutil.copytree(held, held.with_name("left"))
    restore(tmp_path / "backup.zip", replace=True)
    temporary.sweep()
    assert shop.live_run.folder.is_dir()


def test_a_backup_that_runs_overtake_starts_again(shop, tmp_path, monkeypatch):
    set_aside = saving._set_aside

    def overtaken(files, staging):
        monkeypatch.undo()
        run(shop)
        run(shop)  # deletes the files of the run that the snapshot has as live
        set_aside(files, staging)

    monkeypatch.setattr(saving, "_set_aside", overtaken)
    back_up(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as packed:
        assert len(packed.read("tables/catalog_run.jsonl").splitlines()) == 3
        assert {
            name.split("/")[4] for name in packed.namelist() if "/runs/" in name
        } == {"3"}
