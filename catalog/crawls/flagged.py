"""The addresses at which the live run found a stub in place of a product."""

from dataclasses import dataclass

from catalog.bulk import batches
from catalog.models import RecordVersion, Run
from catalog.runs.findings import flagged_records
from dedup_engine.presets.products.columns import url_columns
from dedup_engine.presets.products.stubs import REFETCH


@dataclass(frozen=True, order=True)
class FlaggedAddress:
    source: str
    id: str
    url: str


def flagged_addresses(
    run: Run | None, source: str | None = None
) -> list[FlaggedAddress]:
    """By source and id.

    A record that was withdrawn or imported anew since the run is left out.
    """
    if run is None or not run.summary.get("flags", {}).get(REFETCH):
        return []
    versions = RecordVersion.objects.current().filter(
        record__withdrawn=False, record__changed__lte=run.change
    )
    if source is not None:
        versions = versions.filter(record__source=source)
    listed = versions.values_list("record__source", "record__key", "values")
    rows = [
        row
        for ids in batches(flagged_records(run, REFETCH))
        for row in listed.filter(record__in=ids)
    ]
    # Of several columns with addresses, the product's own is the one that varies most.
    columns = url_columns(run.dataset.kinds)
    column = max(
        columns,
        key=lambda name: len({values.get(name) for _, _, values in rows}),
        default="",
    )
    return sorted(
        FlaggedAddress(supplier, key, values[column])
        for supplier, key, values in rows
        if column in values
    )
