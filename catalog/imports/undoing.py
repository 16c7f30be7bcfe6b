"""Taking back the last import. Answers stay, also about the records that it added."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _

from catalog import records
from catalog.accounts.models import User
from catalog.bulk import batches
from catalog.clusters import withdrawals
from catalog.errors import Refusal
from catalog.imports import versions
from catalog.imports.versions import Change
from catalog.models import Dataset, Import, RecordVersion

SETTINGS = (
    "columns",
    "mappings",
    "rules",
    "merge_rules",
    "preset",
    "scope",
    "reference",
)


@contextmanager
def undoable(dataset: Dataset, file_name: str, user: User | None) -> Iterator[Import]:
    """Under the lock: one change of the dataset, and the row that can take it back."""
    before, change = _settings(dataset), dataset.next_change()
    batch = dataset.imports.create(file_name=file_name, user=user)
    yield batch
    after = _settings(dataset)
    changed = {
        name: [before[name], after[name]]
        for name in SETTINGS
        if before[name] != after[name]
    }
    if changed or dataset.records_changed == change:
        batch.change = change
        batch.way_back = {"returned": [], **(batch.way_back or {}), "settings": changed}
    else:
        batch.way_back = None
    batch.save()


def last(dataset: Dataset) -> Import | None:
    """The one that can be undone."""
    latest = dataset.imports.exclude(change=None).order_by("change").last()
    return latest if latest and latest.way_back else None


def undo(dataset: Dataset, expected: int | None = None) -> Import:
    """Under the lock. `expected` makes sure that it is the import that a person saw."""
    batch = last(dataset)
    if batch is None or not batch.way_back or expected not in (None, batch.pk):
        raise Refusal(_("Only the last import can be undone, and only once."))
    touched = list(
        dataset.records.filter(changed=batch.change or 0).values_list("pk", flat=True)
    )
    way_back, change = batch.way_back, dataset.next_change()
    returned = set(way_back["returned"])
    for ids in batches(touched):
        now = records.current_versions(ids).values()
        earlier = RecordVersion.objects.filter(
            record__in=ids, number=F("record__version") - 1
        )
        before = {
            row[0]: row[1:] for row in earlier.values_list("record", "values", "typed")
        }
        withdrawn = [one.record for one in now if one.record.withdrawn]
        dataset.records.filter(pk__in=[one.pk for one in withdrawn]).update(
            withdrawn=False, changed=change
        )
        withdrawals.readmit(dataset, withdrawn)
        # A record that it added is left saying nothing, so it can come again as new.
        written = [one for one in now if not one.record.withdrawn]
        versions.write(
            dataset,
            batch,
            [Change.of(one, *before.get(one.record_id, ({}, None))) for one in written],
        )
        leaving = [
            one.record_id
            for one in written
            if one.number == 1 or one.record_id in returned
        ]
        withdrawals.withdraw(dataset, leaving, change)
    for name, (old, new) in way_back["settings"].items():
        setattr(dataset, name, _reverted(old, new, getattr(dataset, name), name))
    dataset.rules = {
        effect: kept
        for effect, names in dataset.rules.items()
        if (kept := [name for name in names if name in dataset.kinds])
    }
    dataset.records_changed = change
    dataset.save()
    batch.is_undone, batch.way_back, batch.change = True, None, change
    batch.save()
    return batch


def _settings(dataset: Dataset) -> dict[str, Any]:
    return deepcopy({name: getattr(dataset, name) for name in SETTINGS})


def _reverted(before: Any, after: Any, now: Any, name: str = "") -> Any:
    """What a person has changed since stays as they left it."""
    if name == "columns":
        old, new, present = map(dict, (before, after, now))
        kept = {one: present[one] for one in present if one in old or one not in new}
        found = _reverted(old, {one: new[one] for one in new if one in old}, kept)
        return [[column, kind] for column, kind in found.items()]
    if not all(isinstance(one, dict) for one in (before, after, now)):
        return before if now == after else now
    merged = {
        key: _reverted(before.get(key), after.get(key), now.get(key))
        for key in before | now
    }
    return {key: value for key, value in merged.items() if value is not None}
