"""Records as they were typed, under their own headers, with their cluster ids."""

from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse
from django.utils.translation import gettext as _

from catalog.clusters.merged_records import merged
from catalog.datasets import sources
from catalog.datasets.columns import CLUSTER_ID
from catalog.errors import Refusal
from catalog.exporting import links
from catalog.exporting.links import Export
from catalog.files.writing import WRITABLE, write_table
from catalog.models import Dataset, RecordVersion
from catalog.runs.findings import flagged_records
from dedup_engine.mapping.identity import folded, same_name

CLUSTER_SIZE = "cluster_size"

SHAPES = ("records", *links.SHAPES)


def export_table(
    dataset: Dataset,
    flagged: str | None = None,
    per_cluster: bool = False,
    shape: str = "records",
    source: str | None = None,
) -> Export:
    """The header, and a row for each record that is not withdrawn, with a cluster's
    rows together.

    With `flagged`, only the records that the live run flagged for that reason, and with
    `source` only its records and headers. With `per_cluster`, a merged record for each
    cluster that holds any flagged records. Other shapes are in `links`.
    """
    if shape not in SHAPES:
        raise Refusal(
            _("Choose a shape from: %(shapes)s.") % {"shapes": ", ".join(SHAPES)}
        )
    is_narrowed = source is not None
    if (shape != "records" and (flagged or per_cluster or is_narrowed)) or (
        per_cluster and is_narrowed
    ):
        raise Refusal(_("Those choices of export do not go together."))
    if shape != "records":
        return links.SHAPES[shape](dataset)
    wanted = set(flagged_records(dataset.live_run, flagged)) if flagged else None
    names = [name for name, _kind in dataset.columns]
    if per_cluster:
        return _merged_table(dataset, names, wanted)
    versions = RecordVersion.objects.current().filter(
        record__memberships__dataset=dataset,
        record__memberships__generation=dataset.rows_generation,
    )
    roles = list(dataset.role_columns.values())
    for header in dataset.mapped_headers:
        names += [] if same_name(header, names) else [header]
    if source is not None:
        versions = versions.filter(record__source=sources.find(dataset, source))
        used = set[str]()
        for values, typed in versions.values_list("values", "typed").iterator():
            used.update(map(folded, typed or values))
        names = [name for name in names if folded(name) in used]
    records = versions.order_by(
        "record__memberships__cluster", "record_id"
    ).values_list("record_id", "values", "typed", "record__memberships__cluster")

    keys = list(map(folded, names))

    def cells(values: dict[str, str], typed: dict[str, str] | None) -> list[str]:
        if typed is None:
            return [values.get(name, "") for name in names]
        own = {folded(one): values.get(one, "") for one in roles}
        own |= {folded(header): text for header, text in typed.items()}
        return [own.get(key, "") for key in keys]

    rows = (
        [*cells(values, typed), str(cluster)]
        for record, values, typed, cluster in records.iterator()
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
