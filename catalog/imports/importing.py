"""Adding, updating and withdrawing records.

An import is one transaction: it all happens, or none of it.
"""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.accounts.models import User
from catalog.bulk import batches, insert_rows
from catalog.clusters import withdrawals
from catalog.clusters.generation import Generation
from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.imports import own_exports
from catalog.imports.identity import IncomingRecord, identify, is_made_up
from catalog.models import Dataset, Import, Record, RecordVersion
from catalog.models.datasets import ID, SOURCE
from catalog.records.search import searchable


@dataclass(frozen=True)
class Options:
    """A setting left as None keeps the dataset's own."""

    preset: str | None = None
    scope: str | None = None
    reference: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    replace_source: bool = False
    force: bool = False


def import_sheet(
    name: str, sheet: Sheet, file_name: str, options: Options, user: User | None = None
) -> Import:
    """Creates the dataset if need be. Call it through `annotation.record_changes`."""
    datasets.check_name(name)
    if not sheet.rows:
        raise Refusal(_("%(file)s has a header but no rows.") % {"file": file_name})
    with transaction.atomic():
        dataset = Dataset.objects.get_or_create(name=name)[0].lock()
        sheet, layout = _lay_out(
            dataset, own_exports.as_stored(dataset, sheet, file_name), options
        )
        rows = identify(sheet, layout)
        if not options.force:
            _refuse_doubling(dataset, rows)
        batch = dataset.imports.create(
            file_name=file_name, user=user, notes=list(sheet.notes)
        )
        if layout.position(ID) is None:
            batch.notes.append(
                _(
                    "There is no id column, so a row that is edited later will count "
                    "as a new record."
                )
            )
        dataset.columns = [[column, kind] for column, kind in layout.kind_of.items()]
        dataset.save(update_fields=["columns"])
        store(dataset, batch, rows, options)
        datasets.configure(
            dataset,
            preset=options.preset,
            scope=options.scope,
            reference=options.reference,
        )
    return batch


def summary(batch: Import) -> str:
    counts = {
        name: f"{getattr(batch, name):,}"
        for name in ("added", "updated", "unchanged", "withdrawn")
    }
    return (
        _(
            "%(added)s added, %(updated)s updated, %(unchanged)s unchanged, "
            "%(withdrawn)s withdrawn."
        )
        % counts
    )


def _lay_out(
    dataset: Dataset, sheet: Sheet, options: Options
) -> tuple[Sheet, columns.Layout]:
    layout = columns.lay_out(sheet, dataset.columns, options.kinds)
    if layout.position(SOURCE) is not None:
        if options.source:
            raise Refusal(
                _(
                    "The file has a source column, so its source cannot be given as "
                    "well."
                )
            )
        return sheet, layout
    if options.source:
        column = next(
            (name for name, kind in dataset.columns if kind == SOURCE), SOURCE
        )
        if column in layout.names:
            raise Refusal(
                _(
                    "The file's column “%(name)s” is in the way of the source. Rename "
                    "it."
                )
                % {"name": column}
            )
        sheet = replace(
            sheet,
            columns=[*sheet.columns, column],
            rows=[[*row, options.source] for row in sheet.rows],
        )
        return sheet, columns.Layout(
            [*layout.names, column], {**layout.kind_of, column: SOURCE}
        )
    if dataset.records.exists() and not dataset.records.filter(source="").exists():
        raise Refusal(
            _(
                "This dataset's records have sources, but the file has no source "
                "column. Add one, or give --source."
            )
        )
    return sheet, layout


def _refuse_doubling(dataset: Dataset, rows: list[IncomingRecord]) -> None:
    """A file that names its records in another way than the dataset does would add each
    of them a second time.
    """
    if not dataset.columns:
        return
    first_of = {row.source: row for row in reversed(rows)}
    for source, row in first_of.items():
        known = (
            dataset.records.filter(source=source, added_by_hand=False)
            .values_list("key", flat=True)
            .first()
        )
        if known and is_made_up(known) != is_made_up(row.key):
            cause = (
                _("The file has no id column")
                if is_made_up(row.key)
                else _("The dataset was imported without ids")
            )
            raise Refusal(
                cause
                + _(
                    ", so known records would be added again. If these are all new, "
                    "use --force."
                )
            )
    if not dataset.records.filter(source="").exists():
        return
    unsourced = _known_versions(
        dataset, [replace(row, source="") for row in rows if row.source]
    )
    for row in rows:
        version = unsourced.get(("", row.key)) if row.source else None
        if version and version.values.items() <= row.values.items():
            raise Refusal(
                _(
                    "The dataset has “%(id)s” with no source, so this file would add "
                    "it again. To do so, use --force."
                )
                % {"id": row.key}
            )


def store(
    dataset: Dataset, batch: Import, rows: list[IncomingRecord], options: Options
) -> None:
    """Under the lock: add and update records, and count them in `batch`."""
    change = dataset.next_change()
    known = _known_versions(dataset, rows)
    fresh = [row for row in rows if (row.source, row.key) not in known]
    edited: dict[int, tuple[int, dict[str, str]]] = {}
    returning = []
    for row in rows:
        if version := known.get((row.source, row.key)):
            # Columns that the file lacks keep their values, so a file of new prices
            # loses no description.
            values = _filled(version.values | row.values)
            if version.record.withdrawn:
                returning.append(version.record)
            if values != version.values or version.record.withdrawn:
                edited[version.record_id] = version.number + 1, values
    for ids in batches(edited):
        Record.objects.filter(pk__in=ids).update(
            version=F("version") + 1, withdrawn=False, changed=change
        )
    added = _add_records(dataset, fresh, change)
    _add_versions(batch, added | edited)
    live, clusters = Generation.live(dataset), dataset.new_cluster_ids(len(added))
    live.add_members(zip(added, clusters, strict=True))
    live.announce(clusters, awaiting=change)
    withdrawals.readmit(dataset, returning)
    batch.added += len(added)
    batch.updated += len(edited)
    batch.unchanged += len(known) - len(edited)
    if options.replace_source:
        batch.withdrawn = _withdraw_unlisted(dataset, rows, change, options.force)
    batch.save()
    if added or edited:
        dataset.records_changed = change
        dataset.save(update_fields=["records_changed"])


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {column: text for column, text in values.items() if text}


def _known_versions(
    dataset: Dataset, rows: list[IncomingRecord]
) -> dict[tuple[str, str], RecordVersion]:
    if not dataset.records.exists():
        return {}
    listed = {(row.source, row.key) for row in rows}
    versions = (
        RecordVersion.objects.current().select_related("record").defer("search_text")
    )
    return {
        identity: version
        for keys in batches({row.key for row in rows})
        for version in versions.filter(record__dataset=dataset, record__key__in=keys)
        if (identity := (version.record.source, version.record.key)) in listed
    }


def _add_records(
    dataset: Dataset, rows: list[IncomingRecord], change: int
) -> dict[int, tuple[int, dict[str, str]]]:
    insert_rows(
        Record,
        ["dataset_id", "source", "key", "version", "withdrawn", "changed"],
        ((dataset.pk, row.source, row.key, 1, False, change) for row in rows),
    )
    # The insert returns no ids. Under the lock these rows alone have this change, and
    # their ids rise in the order given.
    ids = (
        dataset.records.filter(changed=change, version=1)
        .order_by("pk")
        .values_list("pk", flat=True)
    )
    return {
        record: (1, _filled(row.values)) for record, row in zip(ids, rows, strict=True)
    }


def _add_versions(
    batch: Import, versions: Mapping[int, tuple[int, dict[str, str]]]
) -> None:
    insert_rows(
        RecordVersion,
        ["record_id", "number", "origin_id", "values", "search_text"],
        (
            (
                record,
                number,
                batch.pk,
                json.dumps(values, ensure_ascii=False),
                searchable(values.values()),
            )
            for record, (number, values) in versions.items()
        ),
    )


def _withdraw_unlisted(
    dataset: Dataset, rows: list[IncomingRecord], change: int, force: bool
) -> int:
    listed = {(row.source, row.key) for row in rows}
    sources = {row.source for row in rows}
    present = [
        record
        for batch in batches(sources)
        for record in dataset.records.filter(
            source__in=batch, withdrawn=False, added_by_hand=False
        ).values_list("pk", "source", "key")
    ]
    unlisted = {
        record: source for record, source, key in present if (source, key) not in listed
    }
    # Rows that this file adds are left out, or a file with other ids altogether would
    # look like half a change.
    added = Counter(
        dataset.records.filter(changed=change, version=1).values_list(
            "source", flat=True
        )
    )
    held = Counter(source for _record, source, _key in present) - added
    for source, count in Counter(unlisted.values()).items():
        if 2 * count > held[source] and not force:
            raise Refusal(
                _(
                    "This would withdraw %(count)s of the %(held)s records of "
                    "“%(source)s”. To do so, use --force."
                )
                % {"count": count, "held": held[source], "source": source}
            )
    withdrawals.withdraw(dataset, list(unlisted), change)
    return len(unlisted)
