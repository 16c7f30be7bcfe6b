"""Giving records new versions. Writing needs the dataset's lock."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import F, Max

from catalog.bulk import batches, insert_rows
from catalog.clusters import events, withdrawals
from catalog.clusters.generation import Generation
from catalog.models import ClusterEvent, Dataset, Import, Record, RecordVersion
from catalog.models.datasets import ID, SOURCE
from catalog.records.search import searchable
from dedup_engine.mapping.cells import ColumnMap, mapped

Identity = tuple[str, str]  # source and id
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(slots=True)
class Change:
    """What a record is to say, with no empty cells."""

    source: str
    key: str
    old: RecordVersion | None
    values: dict[str, str]
    typed: dict[str, str] | None = None

    @classmethod
    def of(
        cls,
        old: RecordVersion,
        values: dict[str, str],
        typed: dict[str, str] | None = None,
    ) -> "Change":
        return cls(old.record.source, old.record.key, old, values, typed)

    @property
    def state(self) -> str:
        """Named as the counts of an `Import` are."""
        if self.old is None or (self.old.record.withdrawn and not self.old.values):
            return "added"
        is_same = (self.values, self.typed) == (self.old.values, self.old.typed)
        return "unchanged" if is_same and not self.old.record.withdrawn else "updated"


def filled(cells: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in cells.items() if text}


def merged(
    source: str,
    key: str,
    old: RecordVersion | None,
    cells: dict[str, str],
    mapping: ColumnMap,
    kinds: Mapping[str, str],
) -> Change:
    """Columns that the cells lack keep their values, so new prices lose no
    description.
    """

    def content(row: Mapping[str, str]) -> dict[str, str]:
        return {name: row[name] for name in row if kinds.get(name) not in (ID, SOURCE)}

    before = (old.typed or old.values) if old else {}
    if not mapping:
        values = {
            name: text
            for name, text in (before | cells).items()
            if text and name in kinds
        }
        return Change(source, key, old, values)
    typed = filled(_without_replaced(before, cells, mapping) | cells)
    values = {}
    for name, text in mapped(typed, mapping).items():
        if kinds.get(name) in (ID, SOURCE) and name in typed:
            values[name] = typed[name]  # an export has it under two headers
        elif text and name in kinds:
            values[name] = text
    if old and old.values == values and content(before) == content(typed):
        return Change.of(old, values, old.typed)
    return Change(source, key, old, values, None if typed == values else typed)


def _without_replaced(
    before: Mapping[str, str], cells: Mapping[str, str], mapping: ColumnMap
) -> dict[str, str]:
    """A column that now comes under another header is not joined with its old value."""
    renewed = {
        column
        for header in cells
        if header not in before
        for column in mapping.get(header, [header])
    }
    return {
        header: text
        for header, text in before.items()
        if header in cells or renewed.isdisjoint(mapping.get(header, [header]))
    }


def known_versions(
    dataset: Dataset, identities: Iterable[Identity]
) -> dict[Identity, RecordVersion]:
    listed = set(identities)
    versions = (
        RecordVersion.objects.current().select_related("record").defer("search_text")
    )
    return {
        identity: version
        for keys in batches({key for _source, key in listed})
        for version in versions.filter(record__dataset=dataset, record__key__in=keys)
        if (identity := (version.record.source, version.record.key)) in listed
    }


def write(dataset: Dataset, batch: Import, changes: Sequence[Change]) -> None:
    """Add, update and bring back records, as the dataset's latest change."""
    change = dataset.last_change
    fresh = [one for one in changes if one.old is None]
    edited = [(one.old, one) for one in changes if one.old and one.state != "unchanged"]
    if not fresh and not edited:
        return
    for ids in batches(old.record_id for old, _one in edited):
        Record.objects.filter(pk__in=ids).update(
            version=F("version") + 1, withdrawn=False, changed=change
        )
    added = _add_records(dataset, fresh, change)
    numbered = [(record, 1, one) for record, one in zip(added, fresh, strict=True)]
    numbered += [(old.record_id, old.number + 1, one) for old, one in edited]
    insert_rows(
        RecordVersion,
        ["record_id", "number", "origin_id", "values", "typed", "search_text"],
        (
            (
                record,
                number,
                batch.pk,
                _as_json(one.values),
                one.typed and _as_json(one.typed),
                searchable(one.values.values()),
            )
            for record, number, one in numbered
        ),
    )
    live, clusters = Generation.live(dataset), dataset.new_cluster_ids(len(added))
    new = dict(zip(added, clusters, strict=True))
    live.add_members(new.items())
    events.log_records(dataset, ClusterEvent.Kind.ADDED, new)
    present = live.ids_of(old.record_id for old, _one in edited)
    events.log_records(dataset, ClusterEvent.Kind.EDITED, present)
    live.announce(clusters, awaiting=change)
    withdrawals.readmit(
        dataset, [old.record for old, _one in edited if old.record.withdrawn]
    )
    batch.change = dataset.records_changed = change
    dataset.save(update_fields=["records_changed"])


def _add_records(dataset: Dataset, fresh: list[Change], change: int) -> list[int]:
    last = Record.objects.aggregate(last=Max("pk", default=0))["last"]
    insert_rows(
        Record,
        ["dataset_id", "source", "key", "version", "withdrawn", "changed"],
        ((dataset.pk, one.source, one.key, 1, False, change) for one in fresh),
    )
    # The insert returns no ids, but gives them in order.
    found = dataset.records.filter(changed=change, pk__gt=last).order_by("pk")
    return list(found.values_list("pk", flat=True))
