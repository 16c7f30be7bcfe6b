"""Records as they were typed, with their cluster ids."""

from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse
from django.utils.translation import gettext as _

from catalog.clusters.merged_records import merged
from catalog.datasets.columns import CLUSTER_ID
from catalog.errors import Refusal
from catalog.files.writing import WRITABLE, write_table
from catalog.models import Dataset, RecordVersion
from catalog.runs.findings import flagged_records

CLUSTER_SIZE = "cluster_size"

Export = tuple[list[str], Iterator[list[str]]]


def export_table(
    dataset: Dataset, flagged: str | None = None, per_cluster: bool = False
) -> Export:
    """The header, and a row for each record that is not withdrawn, with a cluster's
    rows together.

    With `flagged`, only the records that the live run flagged for that reason. With
    `per_cluster`, a merged record for each cluster that holds any of those records.
    """
    wanted = set(flagged_records(dataset.live_run, flagged)) if flagged else None
    names = [name for name, _kind in dataset.columns]
    if per_cluster:
        return _merged_table(dataset, names, wanted)
    records = (
        RecordVersion.objects.current()
        .filter(
            record__memberships__dataset=dataset,
            record__memberships__generation=dataset.generation,
        )
        .order_by("record__memberships__cluster", "record_id")
        .values_list("record_id", "values", "record__memberships__cluster")
    )
    rows = (
        [*(values.get(name, "") for name in names), str(cluster)]
        for record, values, cluster in records.iterator()
        if wanted is None or record in wanted
    )
    return [*names, CLUSTER_ID], rows


def _merged_table(
    dataset: Dataset, names: list[str], wanted: set[int] | None
) -> Export:
    size = CLUSTER_SIZE
    while size in map(str.casefold, names):
        size += "_"
    rows = (
        [
            *(values.get(name, "") for name in names),
            str(one.cluster),
            str(len(one.members)),
        ]
        for one in merged(dataset)
        if wanted is None or any(member.record in wanted for member in one.members)
        for values in [one.values]
    )
    return [*names, CLUSTER_ID, size], rows


FILE_TYPES = [suffix.lstrip(".") for suffix in WRITABLE]


def download(
    stem: str,
    file_type: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    raw: bool = False,
) -> FileResponse:
    """Written in full first, so that a failure is an error, not a file cut short."""
    if file_type not in FILE_TYPES:
        raise Refusal(
            _("Choose a file type from: %(types)s.") % {"types": ", ".join(FILE_TYPES)}
        )
    file = TemporaryFile(dir=settings.HOME)  # noqa: SIM115 - the response closes it
    write_table(file, f".{file_type}", columns, rows, raw=raw)
    file.seek(0)
    return FileResponse(
        file,
        as_attachment=True,
        filename=f"{stem}.{file_type}",
        content_type=WRITABLE[f".{file_type}"],
    )
