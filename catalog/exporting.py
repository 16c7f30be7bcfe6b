"""Records as they were typed, with their cluster ids."""

from collections.abc import Iterator

from catalog.columns import CLUSTER_ID
from catalog.findings import flagged_records
from catalog.models import Dataset, RecordVersion


def export_table(dataset: Dataset, flagged: str | None = None) -> tuple[list[str], Iterator[list[str]]]:
    """The header, and a row for each record that is not withdrawn, with a cluster's rows together.

    With `flagged`, only the records that the live run flagged for that reason.
    """
    wanted = set(flagged_records(dataset.live_run, flagged)) if flagged else None
    names = [name for name, _kind in dataset.columns]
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
