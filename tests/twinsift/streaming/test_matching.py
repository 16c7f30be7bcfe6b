import pytest
from django.db.models import F

from catalog import jobs
from catalog.live import owner
from catalog.models import Job
from catalog.streams import outbox
from tests.support import SHOP, cluster_ids, groups, load, run, work
from twinsift.streaming import streams

DRILL = {
    "id": "e2",
    "source": "north",
    "title": "Brontek D18 cordless drill",
    "price": "88",
}


def runs_queued_by_matcher(dataset):
    with owner.Owner(dataset) as matcher:
        while matcher.turn():
            pass
    return dataset.jobs.filter(kind=Job.Kind.RUN, state=Job.State.QUEUED).count()


def waiting(dataset, kind):
    return [
        item for row in outbox.ready(dataset).filter(kind=kind) for item in row.items
    ]


def test_a_message_is_matched_and_published_without_a_run(shop, topic):
    outbox.ready(shop).delete()
    topic.send(DRILL)
    assert runs_queued_by_matcher(shop) == 0
    assert "e1 e2" in groups(shop)
    assert cluster_ids(shop)["e2"] in waiting(shop, "groups")
    drills = set(shop.records.filter(key__in=["e1", "e2"]).values_list("pk", flat=True))
    assert drills in [{left, right} for left, right, _score in waiting(shop, "scores")]


def test_a_record_that_comes_during_a_run_is_matched_after_it(shop, topic):
    def meanwhile(job):
        if job.stage == "clustering":
            topic.send(DRILL)

    run(shop, meanwhile)
    assert runs_queued_by_matcher(shop) == 0
    assert "e1 e2" in groups(shop)


def test_a_new_stream_has_its_dataset_matched_before_it_publishes(db):
    dataset = load(SHOP)
    streams.turn_on(dataset)
    assert (outbox.ready(dataset).count(), runs_queued_by_matcher(dataset)) == (0, 1)
    work()
    assert set(cluster_ids(dataset).values()) <= set(waiting(dataset, "groups"))


def test_a_cancelled_first_run_is_asked_for_again_after_a_rest(db):
    dataset = load(SHOP)
    streams.turn_on(dataset)
    assert runs_queued_by_matcher(dataset) == 1
    jobs.cancel(dataset.jobs.latest("pk"))
    assert runs_queued_by_matcher(dataset) == 0
    dataset.jobs.update(finished_at=F("finished_at") - owner.RUN_AGAIN_AFTER)
    assert runs_queued_by_matcher(dataset) == 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # means of no records
def test_a_stream_that_withdraws_every_record_comes_to_rest(shop, topic):
    for row in SHOP:
        topic.send(None, row["id"])
    assert (runs_queued_by_matcher(shop), cluster_ids(shop)) == (0, {})
