"""Records that leave and come back. Both need the dataset's lock."""

from django.db.models import OuterRef, Subquery

from catalog.bulk import batches
from catalog.clusters import decisions, events, settled
from catalog.clusters.generation import Generation
from catalog.models import ClusterEvent, Dataset, Membership, Record


def withdraw(dataset: Dataset, records: list[int], change: int) -> None:
    """The records leave their clusters and the queue, and keep their labels."""
    live = Generation.live(dataset)
    cluster = Membership.objects.filter(
        record=OuterRef("pk"), generation=live.stored_as
    ).values("cluster")
    for ids in batches(records):
        events.log_records(dataset, ClusterEvent.Kind.WITHDRAWN, live.ids_of(ids))
        leaving = Record.objects.filter(pk__in=ids, withdrawn=False)
        leaving.update(withdrawn=True, changed=change, last_cluster=Subquery(cluster))
        live.remove(ids)
    if records:
        dataset.records_changed = change
        dataset.save(update_fields=["records_changed"])


def readmit(dataset: Dataset, records: list[Record]) -> None:
    """Each takes its old cluster id if that has lain unused, and rejoins the records
    that people tied it to.
    """
    if not records:
        return
    live = Generation.live(dataset)
    heirs = {record.last_cluster: record.pk for record in records}
    ids = {
        record: number
        for number, record in heirs.items()
        if number and not events.resolve(dataset, number)
    }
    others = [record.pk for record in records if record.pk not in ids]
    ids.update(zip(others, dataset.new_cluster_ids(len(others)), strict=True))
    live.add_members(ids.items())
    events.log_records(dataset, ClusterEvent.Kind.ADDED, ids)
    live.announce(ids.values(), awaiting=dataset.last_change)
    tied = settled.around(record.pk for record in records).values()
    decisions.regroup(
        live,
        [
            record
            for groups in tied
            for group in groups
            if len(group) > 1
            for record in group
        ],
    )
