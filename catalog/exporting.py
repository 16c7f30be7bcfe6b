"""Records as they were typed, with their cluster ids."""

from collections.abc import Iterator

from catalog.columns import CLUSTER_ID
from catalog.findings import flagged_records
from catalog.merged_records import merged
from catalog.models import Dataset, RecordVersion

CLUSTER_SIZE = "cluster_size"

Table = tuple[list[str], Iterator[list[str]]]


def export_table(dataset: Dataset, flagged: str | None = None, per_cluster: bool = False) -> Table:
    """The header, and a row for each record that is not withdrawn, with a cluster's rows together.

    With `flagged`, only the records that the live run flagged for that reason. With `per_cluster`, a merged
    record for each cluster that holds any of those records.
    """
    wanted = set(flagged_records(dataset.live_run, flagged)) if flagged else None
    names = [name for name, _kind in dataset.columns]
    if per_cluster:
        return _merged_table(dataset, names, wanted)
    records = (
        RecordVersion.objects.current()
        .filter(record__memberships__dataset=dataset, record__memberships__generation=dataset.generation)
        .order_by("record__memberships__cluster", "record_id")
        .values_list("record_id", "values", "record__memberships__cluster")
    )
    rows = (
        [*(values.get(name, "") for name in names), str(cluster)]
        for record, values, cluster in records.iterator()
        if wanted is None or record in wanted
    )
    return [*names, CLUSTER_ID], rows


def _merged_table(dataset: Dataset, names: list[str], wanted: set[int] | None) -> Table:
    size = CLUSTER_SIZE
    while size in map(str.casefold, names):
        size += "_"
    rows = (
        [*(values.get(name, "") for name in names), str(one.cluster), str(len(one.members))]
        for one in merged(dataset)
        if wanted is None or any(member.record in wanted for member in one.members)
        for values in [one.values]
    )
    return [*names, CLUSTER_ID, size], rows
