"""The addresses at which the live run found a stub in place of a product."""

from dataclasses import dataclass

import numpy as np

from catalog.models import RecordVersion, Run
from catalog.pairs import RECORDS_FILE
from dedup_engine.evidence import Evidence

RECORDS_PER_QUERY = 5000


@dataclass(frozen=True, order=True)
class FlaggedAddress:
    source: str
    id: str
    url: str


def flagged_addresses(run: Run | None, source: str | None = None) -> list[FlaggedAddress]:
    """By source and id. A record that was withdrawn or imported anew since the run is left out."""
    # Their package loads every preset, which a process that serves no crawler has no use for.
    from dedup_engine.presets.products.columns import url_columns
    from dedup_engine.presets.products.stubs import REFETCH

    if run is None or not run.summary.get("flags", {}).get(REFETCH):
        return []
    records = np.load(run.evidence_folder / RECORDS_FILE, mmap_mode="r")
    flagged = records[Evidence.load(run.evidence_folder).flags[REFETCH]].tolist()
    versions = RecordVersion.objects.current().filter(record__withdrawn=False, record__changed__lte=run.change)
    if source is not None:
        versions = versions.filter(record__source=source)
    rows = [
        row
        for start in range(0, len(flagged), RECORDS_PER_QUERY)
        for row in versions.filter(record__in=flagged[start : start + RECORDS_PER_QUERY]).values_list(
            "record__source", "record__key", "values"
        )
    ]
    # Of several columns with addresses, the product's own is the one that varies most.
    columns = url_columns(run.dataset.kinds)
    column = max(columns, key=lambda name: len({values.get(name) for _, _, values in rows}), default="")
    return sorted(FlaggedAddress(supplier, key, values[column]) for supplier, key, values in rows if column in values)
