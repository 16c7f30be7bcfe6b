"""Runs that build on earlier evidence, and runs in chunks."""

import re

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import translation

from catalog import jobs
from catalog.clusters import withdrawals
from catalog.errors import Refusal
from catalog.jobs import leases
from catalog.models import Chunk, Job
from catalog.runs import chunks, updates
from catalog.runs.enrichment import Inputs
from dedup_engine.chunks import STAGES
from dedup_engine.evidence import FITTED
from tests import support
from tests.support import cluster_ids, load, pks, run
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.django_db
ROWS = generate_listings(300, seed=2).rows
COPY = ROWS[0] | {"id": "copy"}


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(updates, "LEAST_FOR_UPDATE", 100)


@pytest.fixture
def in_chunks(settings, monkeypatch):
    monkeypatch.setattr("dedup_engine.fitting.MOST_AT_ONCE", 100)
    monkeypatch.setattr("dedup_engine.fitting.SAMPLE", 100)
    settings.CHUNKED_FROM, settings.CHUNK_SIZE = 100, 100


def matched(dataset):
    """How many records the live run matched; None for all."""
    dataset.refresh_from_db()
    return dataset.live_run.summary["notes"].get("matched")


def test_a_run_matches_only_what_changed_until_much_has_or_it_is_told_otherwise():
    run(flats := load(ROWS[:250], preset="listings"))
    flats.runs.update(pinned=True)
    audited = flats.live_run.evidence_folder
    run(load([COPY]))
    assert matched(flats) == 1
    assert cluster_ids(flats)["copy"] == cluster_ids(flats)[ROWS[0]["id"]]
    jobs.perform_here(flats, Job.Kind.RUN, full=True)
    assert matched(flats) is None
    assert (audited.exists(), (audited / FITTED).exists()) == (True, False)
    for rows, count in (
        (ROWS[250:254], 4),
        (ROWS[254:258], None),
        ([COPY | {"source": "a new one"}], None),
    ):
        run(load(rows))
        assert matched(flats) == count


def test_a_failed_run_is_resumed_at_its_unfinished_chunks_although_records_changed(
    in_chunks, monkeypatch
):
    flats, done, search = load(ROWS, preset="listings"), [], STAGES["search"]

    def failing_once(matcher, chunk, progress):
        done.append(chunk["ids"][0] // 100)
        return 1 / 0 if done == [0, 1] else search(matcher, chunk, progress)

    monkeypatch.setitem(STAGES, "search", failing_once)
    with pytest.raises(Refusal, match="ZeroDivisionError"):
        run(flats)
    run(load([COPY]))
    assert (done[:4], matched(flats)) == ([0, 1, 1, 2], 1)
    assert cluster_ids(flats)["copy"] == cluster_ids(flats)[ROWS[0]["id"]]
    assert not Chunk.objects.exists()
    assert not list(flats.folder.glob("work/*"))


def test_another_worker_takes_chunks_and_one_that_fails_there_goes_back_to_the_job(
    in_chunks, monkeypatch
):
    flats, by_helper, do = load(ROWS, preset="listings"), [], chunks._OpenStage.do

    def help_out(job):
        def failing_first(hand, chunk):
            by_helper.append((chunk.work, chunk.number))
            return 1 / 0 if len(by_helper) == 1 else do(hand, chunk)

        with monkeypatch.context() as patch:
            patch.setattr(chunks._OpenStage, "do", failing_first)
            chunks.take_free(job.pk)

    monkeypatch.setattr("catalog.jobs.leases.REPORT_SECONDS", 0)
    assert "Records: 300." in run(flats, help_out)
    assert by_helper.count(by_helper[0]) == 1
    assert {work for work, _number in by_helper} == set(STAGES)


@pytest.mark.parametrize("way", ["update", "chunks"])
def test_rules_hold_in_an_incremental_and_in_a_chunked_run(
    db, monkeypatch, settings, way
):
    monkeypatch.setattr("catalog.runs.updates.LEAST_FOR_UPDATE", 0)
    monkeypatch.setattr("catalog.runs.updates.MOST_CHANGED", way == "update")
    settings.CHUNKED_FROM, settings.CHUNK_PROCESSES = (1 if way == "chunks" else 100), 1
    rules = {"compare_only_within": ["shelf"], "always_merge_if_equal": ["lot"]}
    records = [row | {"shelf": "x", "lot": row["id"]} for row in support.SHOP]
    run(load(records, rules=rules, kinds={"shelf": "ignore", "lot": "ignore"}))
    run(shop := load([records[2] | {"shelf": "y"}, records[7] | {"lot": "d1"}]))
    assert support.groups(shop) == {"a1 a2", "b1 b2", "d1 e1"}
    assert ("matched" in shop.live_run.summary["notes"]) == (way == "update")


def test_the_program_of_a_helper_process_takes_chunks(monkeypatch):
    taken = []
    monkeypatch.setattr(chunks, "take_free", taken.append)
    monkeypatch.setattr("sys.argv", ["-c", "7"])
    exec(chunks.HELPER, {})
    assert taken == [7]


def test_a_large_dataset_is_updated_from_its_changed_records_alone(
    settings, monkeypatch
):
    run(load(ROWS, preset="listings"))
    edited = ROWS[5] | {"id": ROWS[6]["id"], "source": ROWS[6]["source"]}
    flats = load([COPY, edited])
    with transaction.atomic():
        withdrawals.withdraw(
            flats.lock(), pks(flats, ROWS[7]["id"]), flats.next_change()
        )
    settings.CHUNKED_FROM, read, complete = 100, [], Inputs.complete
    monkeypatch.setattr(
        Inputs, "complete", lambda one: read.append(len(one.ids)) or complete(one)
    )
    run(flats)
    ids = cluster_ids(flats)
    assert (read, matched(flats), flats.rows_generation) == ([2], 2, 1)
    assert (ids["copy"], ids[edited["id"]]) == (ids[ROWS[0]["id"]], ids[ROWS[5]["id"]])
    assert (ROWS[7]["id"] in ids, flats.live_run.summary["records"]) == (False, 300)

    with transaction.atomic():
        flats.lock().note_inputs(photos=flats.next_change())
    run(flats)
    assert (read, matched(flats), cluster_ids(flats)) == ([2, 300], 0, ids)


def test_a_stage_says_how_long_it_has_left(pages, monkeypatch):
    flats, clock = load(ROWS[:5]), [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    lease = leases.claim(jobs.submit(flats, Job.Kind.RUN).pk)

    def shown(seconds, stage, fraction):
        clock[0] = seconds
        lease.progress(stage, fraction)
        page = pages.get(reverse("activity", args=[flats.name])).text
        return re.findall("about (.*) left", page)

    assert shown(10, "preparing", 0.5) == []
    assert shown(70, "preparing", 0.6) == ["4 min"]
    assert shown(250, "preparing", 0.91) == ["55 s"]
    assert shown(300, "candidates", 0.95) == []


def test_a_table_that_is_too_wide_is_refused_in_the_readers_language(monkeypatch):
    monkeypatch.setattr("dedup_engine.fitting.MOST_FOR_ALL_COLUMNS", 2)
    monkeypatch.setattr("dedup_engine.fitting.MOST_COLUMNS", 3)
    monkeypatch.setattr(Inputs, "look_up", None)
    with translation.override("cs"), pytest.raises(Refusal, match="limit je 3"):
        run(load(ROWS[:20]))
