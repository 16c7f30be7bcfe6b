"""Records as they were typed, with their cluster ids."""

from collections.abc import Iterator

from catalog.columns import CLUSTER_ID
from catalog.models import Dataset, RecordVersion


def export_table(dataset: Dataset) -> tuple[list[str], Iterator[list[str]]]:
    """The header, and a row for each record that is not withdrawn, with a cluster's rows together."""
    names = [name for name, _kind in dataset.columns]
    records = (
        RecordVersion.objects.current()
        .filter(record__memberships__dataset=dataset, record__memberships__generation=dataset.generation)
        .order_by("record__memberships__cluster", "record_id")
        .values_list("values", "record__memberships__cluster")
    )
    rows = ([*(values.get(name, "") for name in names), str(cluster)] for values, cluster in records.iterator())
    return [*names, CLUSTER_ID], rows
