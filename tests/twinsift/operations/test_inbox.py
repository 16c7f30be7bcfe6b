import os
import sys

import pytest

from catalog import datasets, jobs
from catalog.errors import Refusal
from catalog.models import Job, RecordVersion
from evaluation import alerts
from tests import support
from twinsift.operations.models import InboxFile

HEADER = "id,source,title\n"


@pytest.fixture
def shop(db):
    return support.load(support.SHOP)


def put(path, text, modified=1000):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (modified, modified))
    return path


def load(dataset, watcher=None):
    return jobs.perform_here(dataset, Job.Kind.LOAD, watcher)


def title(key):
    return RecordVersion.objects.current().get(record__key=key).values["title"]


def told(dataset):
    return [
        sentence
        for _alert, sentences in alerts.showing(dataset)
        for sentence in sentences
    ]


def test_each_file_is_loaded_once_and_the_newest_has_the_last_word(shop, inbox):
    old = put(inbox / "z.csv", HEADER + "f1,north,Old lamp\n", 1000)
    put(inbox / "a.jsonl", '{"id": "f1", "source": "north", "title": "New lamp"}', 2000)
    assert load(shop) == "Files loaded: 2. Bad: 0. Still being written: 0."
    old = old.rename(inbox / "renamed.csv")
    assert load(shop).startswith("Files loaded: 0.")
    os.utime(old, (3000, 3000))
    assert load(shop).startswith("Files loaded: 0.")
    assert (title("f1"), shop.imports.count()) == ("New lamp", 3)

    put(old, HEADER + "f1,north,Newest lamp\n", 4000)
    assert load(shop).startswith("Files loaded: 1.")
    assert title("f1") == "Newest lamp"


@pytest.mark.parametrize(
    "content",
    [
        b"",
        HEADER,
        b"\x89PNG\r\n\x1a\n\0\0",
        "name,age\nAnn,3\n",
        HEADER + "f2,north,One\nf2,north,Two\n",
        "title\nLamp\n",
    ],
    ids=["empty", "no rows", "binary", "other columns", "repeated id", "no ids"],
)
def test_a_bad_file_raises_an_alert_changes_nothing_and_holds_up_no_other(
    shop, inbox, content
):
    columns, bad = shop.columns, put(inbox / "bad.csv", content)
    put(inbox / "good.csv", HEADER + "f1,north,Lamp\n", 2000)
    assert load(shop) == "Files loaded: 1. Bad: 1. Still being written: 0."
    assert (shop.records.count(), shop.columns, shop.imports.count()) == (9, columns, 2)
    load(shop)
    assert (shop.alerts.count(), [text.split(":")[0] for text in told(shop)]) == (
        1,
        ["bad.csv"],
    )

    put(bad, HEADER + "f2,north,Mended\n", 3000)
    load(shop)
    assert (title("f2"), told(shop)) == ("Mended", [])


def test_a_second_bad_file_is_told_although_the_first_was_dismissed(shop, inbox, pages):
    put(inbox / "first.csv", HEADER)
    load(shop)
    alerts.dismiss(shop.alerts.get())
    load(shop)
    assert told(shop) == []
    put(inbox / "<b>100%.csv", HEADER)
    load(shop)
    assert len(told(shop)) == 2
    assert "&lt;b&gt;100%.csv" in pages.get("/datasets/shop/quality/").text


def test_options_apply_to_every_file_and_wrong_ones_stop_the_loading_until_mended(
    shop, inbox
):
    put(inbox / "west.csv", "id;title\na3;Kettle\nf1;Lamp\n")
    for wrong in ("source = west", "force = true", "source = 1"):
        put(inbox / "options.toml", wrong)
        assert load(shop).startswith("Files loaded: 0. Bad: 1.")
        assert "options.toml" in told(shop)[0]
    put(
        inbox / "options.toml",
        'source = "west"\nreplace_source = true\ndelimiter = ";"\n',
    )
    load(shop)
    west = dict(shop.records.filter(source="west").values_list("key", "withdrawn"))
    assert (west, told(shop)) == ({"a3": False, "e1": True, "f1": False}, [])


def test_drafts_links_and_folders_are_left_alone(shop, inbox, tmp_path):
    for name in (".a.csv", "a.csv.part", "~$a.xlsx"):
        put(inbox / name, HEADER + "f1,north,Lamp\n")
    (inbox / "link.csv").symlink_to(
        put(tmp_path / "elsewhere.csv", HEADER + "f1,north,Lamp\n")
    )
    (inbox / "done").mkdir()
    assert load(shop) == "Files loaded: 0. Bad: 0. Still being written: 0."


def test_a_file_that_grows_during_the_quiet_time_waits_for_the_next_load(
    shop, inbox, settings, monkeypatch
):
    settings.INBOX_QUIET_SECONDS, path = 60, inbox / "a.csv"
    path.write_text(HEADER + "f1,north,La")

    class Clock:
        now = path.stat().st_mtime

        def time(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds
            put(path, HEADER + "f1,north,Lamp\n")

    monkeypatch.setattr("twinsift.operations.inbox.time", Clock())
    assert load(shop) == "Files loaded: 0. Bad: 0. Still being written: 1."
    load(shop)
    assert title("f1") == "Lamp"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_a_file_that_is_open_for_writing_waits(shop, inbox):
    with put(inbox / "a.csv", HEADER + "f1,north,La").open("a") as file:
        assert load(shop).endswith("Still being written: 1.")
        file.write("mp\n")
    load(shop)
    assert title("f1") == "Lamp"


def test_a_load_that_stops_halfway_through_a_file_takes_it_again(
    shop, inbox, monkeypatch
):
    put(inbox / "a.csv", HEADER + "f1,north,Lamp\n")
    with monkeypatch.context() as patch, pytest.raises(Refusal):
        patch.setattr(InboxFile, "save", lambda _file: 1 / 0)
        load(shop)
    assert shop.records.count() == 8
    assert load(shop).startswith("Files loaded: 1.")


@pytest.mark.parametrize("scope", ["all", "within-source"])
def test_a_file_meant_for_another_dataset_is_refused_in_any_scope(shop, inbox, scope):
    datasets.configure(shop, scope=scope)
    columns, count = shop.columns, shop.records.count()
    put(inbox / "staff.csv", "id,source,age,height\np1,hr,31,180\np2,hr,45,165\n")
    assert load(shop) == "Files loaded: 0. Bad: 1. Still being written: 0."
    shop.refresh_from_db()
    assert (shop.columns, shop.records.count()) == (columns, count)


def test_other_headers_are_loaded_once_their_mapping_is_known(shop, inbox):
    text = "id,source,Название\nw1,far,Desk lamp\nw2,far,Oak stool\n"
    put(inbox / "first.csv", text)
    assert load(shop) == "Files loaded: 0. Bad: 1. Still being written: 0."
    support.load(support.rows(text), shop.name)
    put(inbox / "second.csv", text.replace("Desk", "Brass desk"), 2000)
    assert load(shop).startswith("Files loaded: 1.")
    assert title("w1") == "Brass desk lamp"
