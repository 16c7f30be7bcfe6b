import subprocess
import sys
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotation.answers import undoing
from catalog import datasets, erasures, jobs, processes, runs
from catalog.clusters import events, withdrawals
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.jobs import leases
from catalog.models import Dataset, Job
from catalog.runs import overview
from dedup_engine.model import Model
from tests.annotation.scored import scored
from tests.support import SHOP, cluster_ids, groups, load, pks, run, say, work

pytestmark = pytest.mark.django_db

FOUND = {"a1 a2 a3", "b1 b2"}


@pytest.fixture(params=["amended", "apart"])
def way(request, monkeypatch):
    """Of writing a run's clusters."""
    if request.param == "apart":
        monkeypatch.setattr("catalog.runs.publishing.MOST_AMENDED", -1)
    return request.param


def once_at(stage, action):
    """A watcher that does something in the middle of a run."""
    waiting = [action]

    def watch(job):
        if job.stage == stage and waiting:
            waiting.pop()(job)

    return watch


def test_a_run_finds_duplicates_with_no_label(shop):
    assert groups(shop) == FOUND
    assert overview.totals(shop) == {
        "records": 8,
        "entities": 5,
        "duplicates": 3,
        "clusters": 2,
        "confirmed": 0,
    }
    assert [
        (row.source, row.records, row.duplicated)
        for row in overview.rates_by_source(shop)
    ] == [
        ("north", 3, 2),
        ("south", 3, 2),
        ("west", 2, 1),
    ]
    assert overview.cluster_sizes(shop) == [("2", 1), ("3", 1)]


@pytest.mark.services
def test_postgresql_has_counted_a_generation_by_the_time_it_is_live(shop):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT most_common_vals::text::int[] FROM pg_stats"
            " WHERE tablename = 'catalog_membership' AND attname = 'generation'"
        )
        assert shop.generation in cursor.fetchone()[0]


def test_cluster_ids_last_and_an_absorbed_id_redirects(shop, way):
    before = cluster_ids(shop)
    load([{**SHOP[0], "id": "a0", "source": "east"}])
    provisional = cluster_ids(shop)["a0"]
    assert overview.needs_run(shop, shop.live_run)
    run(shop)
    assert cluster_ids(shop) == {**before, "a0": before["a1"]}
    assert events.resolve(shop, provisional) == before["a1"]
    assert overview.change_since(shop.live_run) == {
        "records": 1,
        "entities": 0,
        "clusters": 0,
    }
    assert not overview.needs_run(shop, shop.live_run)


def test_a_second_run_on_the_same_records_computes_no_features(shop):
    stages = set()
    run(shop, lambda job: stages.add(job.stage))
    assert stages == {"scoring", "clustering", "publishing"}


def test_old_generations_and_their_files_are_pruned(shop, way):
    for price in "123":
        load([{**SHOP[-1], "price": price}])
        run(shop)
    assert set(shop.memberships.values_list("generation", flat=True)) == (
        {3, 4} if way == "apart" else {0, 1}
    )
    assert {path.name for path in shop.folder.glob("runs/*")} == {"3", "4"}
    assert len(list(shop.folder.glob("evidence/*"))) == 2


@pytest.mark.parametrize("stage", ["reading", "candidates", "scoring", "publishing"])
def test_a_cancelled_run_leaves_the_last_result_live(shop, stage):
    load([{**SHOP[0], "id": "a0", "source": "east"}])
    before = cluster_ids(shop)
    with pytest.raises(Refusal, match="Cancelled"):
        run(shop, once_at(stage, lambda job: jobs.cancel(Job.objects.get(pk=job.pk))))
    assert (cluster_ids(shop), shop.generation, shop.jobs.latest("pk").state) == (
        before,
        1,
        "cancelled",
    )
    run(shop)
    assert (groups(shop), shop.generation) == ({"a0 a1 a2 a3", "b1 b2"}, 2)


def test_a_run_that_fails_while_publishing_leaves_the_last_result_live(
    shop, monkeypatch, way
):
    def full_disk(*_arguments):
        raise OSError("No space left on device")

    before = cluster_ids(shop)
    with (
        monkeypatch.context() as patch,
        pytest.raises(Refusal, match="The disk is full"),
    ):
        patch.setattr(Generation, "add_summaries", full_disk)
        run(shop)
    assert (cluster_ids(shop), shop.generation, shop.jobs.latest("pk").state) == (
        before,
        1,
        "failed",
    )
    run(shop)
    assert (cluster_ids(shop), shop.generation) == (before, 2)


@pytest.mark.parametrize("stage", ["scoring", "publishing"])
def test_what_people_do_during_a_run_is_in_its_result_with_the_same_ids(
    shop, stage, way
):
    undone = say(shop, "d1 e1", "same")
    seen = {}

    def meanwhile(_job):
        dataset = Dataset.objects.get()
        say(dataset, "b1 b2", "different")
        load(
            [{"id": "f1", "source": "east", "title": "Tent"}, SHOP[-1]],
            replace_source=True,
        )
        say(dataset, "f1 c1", "same")
        undoing.undo(dataset, undone, None)
        seen.update(cluster_ids(dataset))

    run(shop, once_at(stage, meanwhile))
    assert (groups(shop), shop.generation) == ({"a1 a2", "c1 f1"}, 2)
    assert cluster_ids(shop) == seen
    assert overview.totals(shop)["entities"] == len(set(seen.values()))


def test_a_job_is_queued_once_and_done_once(shop):
    job = jobs.submit(shop, Job.Kind.RUN)
    assert jobs.submit(shop, Job.Kind.RUN) == job
    jobs.perform_queued(job.pk)
    jobs.perform_queued(job.pk)
    assert shop.runs.count() == 2


def test_a_dataset_runs_one_long_job_at_a_time_and_a_short_one_beside_it(shop):
    assert leases.claim(jobs.submit(shop, Job.Kind.RUN).pk)
    assert leases.claim(jobs.submit(shop, Job.Kind.TRAIN).pk) is None
    assert leases.claim(jobs.submit(shop, Job.Kind.SAMPLE, purpose="train", count=1).pk)
    with pytest.raises(Refusal, match="A job is running"):
        erasures.delete_dataset(shop)


def test_a_job_that_lost_its_lease_cannot_write(shop):
    stalled = leases.claim(jobs.submit(shop, Job.Kind.RUN).pk)
    Job.objects.filter(pk=stalled.job.pk).update(
        lease_ends=timezone.now() - timedelta(seconds=1)
    )
    jobs.release_abandoned()
    successor = leases.claim(stalled.job.pk)
    with pytest.raises(leases.LeaseLost):
        runs.publish(stalled, runs.read(stalled))
    assert runs.publish(successor, runs.read(successor)).startswith("Run 2 is live")


def test_a_job_whose_process_died_is_tried_again_but_not_for_ever(shop):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    job = jobs.submit(shop, Job.Kind.RUN)
    states = []
    while leases.claim(job.pk):
        Job.objects.filter(pk=job.pk).update(
            holder={**processes.this_process(), "pid": dead.pid}
        )
        jobs.release_abandoned()
        states.append(Job.objects.get(pk=job.pk).state)
    assert states == ["queued", "queued", "failed"]


def test_a_queued_job_can_be_cancelled(shop):
    jobs.cancel(jobs.submit(shop, Job.Kind.RUN))
    work()
    assert shop.runs.count() == 1


def test_a_dataset_with_no_records_runs():
    dataset = datasets.create("empty")
    assert "Records: 0." in run(dataset)


def test_deleting_a_dataset_removes_its_files(shop):
    say(shop, "a1 b1", "different")
    erasures.delete_dataset(shop)
    assert not shop.folder.exists()
    assert not Dataset.objects.exists()


def test_a_runs_events_are_its_moves_whatever_people_did_while_it_published(
    monkeypatch, way
):
    dataset = scored({"a b": 0.6, "c d": 0.6, "e f": 0.6, "g h": 0.6, "i j": 0.99})
    scores = ScoredPairs.of(dataset.live_run).scores.copy()
    monkeypatch.setattr(Model, "score", lambda *_: scores)
    datasets.configure(dataset, threshold=0.8)

    before, totals_of = {}, overview.totals_of

    def meanwhile(*given):
        fresh = Dataset.objects.get()
        say(fresh, "a b", "same")
        say(fresh, "d i", "same")
        undoing.undo(fresh, say(fresh, "e j", "same"), None)
        with transaction.atomic():
            withdrawals.withdraw(fresh.lock(), pks(fresh, "h"), fresh.next_change())
        load([{"id": "new", "title": "Lamp"}])
        before.update(fresh.live_memberships.values_list("record", "cluster"))
        return totals_of(*given)

    monkeypatch.setattr(overview, "totals_of", meanwhile)
    run(dataset)
    dataset.refresh_from_db()
    after = dict(dataset.live_memberships.values_list("record", "cluster"))
    moves = {(before[one], after[one]) for one in before if before[one] != after[one]}
    assert (
        set(dataset.events.filter(generation=2).values_list("origin", "target"))
        == moves
    )
    assert moves
    assert groups(dataset) == {"a b", "d i"}
    assert sorted(dataset.live_clusters.values_list("size", "confirmed")) == [
        (2, True),
        (2, True),
    ]
    dataset.refresh_from_db()
    assert dataset.live_run.summary.items() >= overview.totals(dataset).items()
