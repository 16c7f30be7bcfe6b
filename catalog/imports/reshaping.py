"""Withdrawing records, removing a source or a column, and making another column the id.

Each needs the dataset's lock, and is listed among its imports.
"""

from collections.abc import Sequence

from django.db.models import F, TextField, Value
from django.db.models.functions import Cast, Concat
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from catalog import records
from catalog.accounts.models import User
from catalog.bulk import batches, update_rows
from catalog.clusters import events, withdrawals
from catalog.clusters.generation import Generation
from catalog.datasets import columns, sources
from catalog.errors import Refusal
from catalog.imports import undoing, versions
from catalog.imports.identity import LONGEST_ID
from catalog.imports.versions import Change
from catalog.models import ClusterEvent, Dataset, Import, Record, RecordVersion
from catalog.models.datasets import ID
from dedup_engine.schema import Kind


def remove_source(dataset: Dataset, name: str, user: User | None = None) -> Import:
    """Its records are withdrawn, so the answers about them stay."""
    source = sources.find(dataset, name)
    title = _("Source “%(name)s” removed") % {"name": source or _("no source")}
    with undoing.undoable(dataset, title, user) as batch:
        leaving = dataset.records.filter(source=source, withdrawn=False)
        ids = list(leaving.values_list("pk", flat=True))
        withdrawals.withdraw(dataset, ids, dataset.last_change)
        batch.withdrawn = len(ids)
        dataset.mappings.pop(source, None)
        dataset.reference = "" if dataset.reference == source else dataset.reference
        dataset.save()
    return batch


def withdraw(dataset: Dataset, found: Sequence[Record], user: User | None) -> Import:
    """The answers about them stay, and importing them again brings them back."""
    title = _("Withdrawn: %(records)s") % {
        "records": Truncator(", ".join(map(str, found))).chars(100)
    }
    with undoing.undoable(dataset, title, user) as batch:
        ids = list(Generation.live(dataset).ids_of(record.pk for record in found))
        withdrawals.withdraw(dataset, ids, dataset.last_change)
        batch.withdrawn = len(ids)
    return batch


def remove_column(dataset: Dataset, name: str, user: User | None = None) -> Import:
    """With its rules. Earlier versions of the records keep its values."""
    column = columns.find(name, dataset.kinds)
    if len(dataset.kinds) == 1:
        raise Refusal(
            _("“%(name)s” is the only column left to compare.") % {"name": column}
        )
    title = _("Column “%(name)s” removed") % {"name": column}
    with undoing.undoable(dataset, title, user) as batch:
        present = dataset.records.filter(withdrawn=False).values_list("pk", flat=True)
        for ids in batches(list(present)):
            changes = [
                _without(dataset, column, one)
                for one in records.current_versions(ids).values()
            ]
            batch.updated += sum(one.state == "updated" for one in changes)
            versions.write(dataset, batch, changes)
        dataset.columns = [one for one in dataset.columns if one[0] != column]
        dataset.mappings = {
            source: kept
            for source, own in dataset.mappings.items()
            if (kept := [one for one in own if one[1] != [column]])
        }
        others = {
            effect: [one for one in names if one != column]
            for effect, names in dataset.rules.items()
        }
        dataset.rules = columns.with_rules(dataset.columns, others, {})
        dataset.merge_rules.get("columns", {}).pop(column, None)
        for setting in ("date_column", "price_column"):
            if dataset.merge_rules.get(setting) == column:
                dataset.merge_rules[setting] = ""
        dataset.save()
    return batch


def _without(dataset: Dataset, column: str, old: RecordVersion) -> Change:
    mapping = dataset.mapping_of(old.record.source)
    values = {name: text for name, text in old.values.items() if name != column}
    typed = {
        header: text
        for header, text in (old.typed or values).items()
        if not old.typed or mapping.get(header, [header]) != [column]
    }
    return Change.of(old, values, None if typed == values else typed)


def make_id(dataset: Dataset, name: str, user: User | None = None) -> Import:
    """Records keep their answers and clusters. The former id column is kept, and not
    compared.
    """
    column = columns.find(name, dataset.kinds)
    if hasattr(dataset, "stream"):
        raise Refusal(
            _(
                "The stream’s messages name records by their ids, so those cannot "
                "change."
            )
        )
    if any(column in names for names in dataset.rules.values()):
        raise Refusal(
            _("A rule names “%(name)s”. Remove the rule first.") % {"name": column}
        )
    keys = _new_keys(dataset, column)
    # In two steps, since two records may be swapping ids. No id begins with a space.
    dataset.records.update(key=Concat(Value(" "), Cast(F("pk"), TextField())))
    change = dataset.next_change()
    update_rows(Record, ["key"], ((key, record) for record, key in keys.items()))
    present = Generation.live(dataset).ids_of(keys)
    events.log_records(dataset, ClusterEvent.Kind.EDITED, present)
    dataset.columns = [
        [one, ID if one == column else Kind.ignore.value if kind == ID else kind]
        for one, kind in dataset.columns
    ]
    dataset.save(update_fields=["columns"])
    title = _("Column “%(name)s” made the id") % {"name": column}
    return dataset.imports.create(file_name=title, user=user, change=change)


def _new_keys(dataset: Dataset, column: str) -> dict[int, str]:
    """A withdrawn record that cannot have its new id gets one that is free."""
    current = RecordVersion.objects.current().filter(record__dataset=dataset)
    rows = current.order_by("record__withdrawn", "record").values_list(
        "record", "record__source", "record__key", "record__withdrawn", "values"
    )
    keys, owners = {}, dict[tuple[str, str], str]()
    for record, source, old, is_withdrawn, values in rows.iterator():
        key = values.get(column, "").strip()
        facts = {
            "name": column,
            "id": old,
            "other": owners.get((source, key)),
            "value": key,
        }
        if is_withdrawn:
            key = key[:LONGEST_ID] or old
            while (source, key) in owners:
                key += "~"
        elif not 0 < len(key) <= LONGEST_ID:
            raise Refusal(
                _("Record “%(id)s” has no “%(name)s” that could be its id.") % facts
            )
        elif facts["other"]:
            raise Refusal(
                _(
                    "Records “%(other)s” and “%(id)s” both have “%(value)s” as "
                    "“%(name)s”, so it cannot be the id."
                )
                % facts
            )
        keys[record], owners[source, key] = key, old
    return keys
