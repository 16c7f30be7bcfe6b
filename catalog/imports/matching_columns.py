"""Finding, for a file's unknown headers, the dataset's columns that say the same."""

from collections.abc import Mapping, Sequence

from django.db.models import F

from catalog.imports.versions import Identity, known_versions
from catalog.models import Dataset, RecordVersion
from dedup_engine.mapping import find_mapping
from dedup_engine.mapping.cells import mapped
from dedup_engine.schema import Kind
from dedup_engine.values.text import plain, words

MOST_RECORDS, MOST_KNOWN = 10_000, 200


def find(
    dataset: Dataset,
    cells: Mapping[str, Sequence[str]],
    settled: Mapping[str, list[str]],
    identities: Sequence[Identity],
    chosen: Mapping[str, str],
) -> dict[str, list[str]]:
    """`cells` and `identities` are of some rows, and `chosen` has headers' kinds."""
    kinds = {name: kind for name, kind in dataset.kinds.items() if kind != Kind.ignore}
    content = {
        header: column
        for header, column in cells.items()
        if header not in settled or any(one in kinds for one in settled[header])
    }
    stored = known_versions(dataset, identities[:MOST_KNOWN])
    known = {
        row: version.values
        for row, identity in enumerate(identities[:MOST_KNOWN])
        if (version := stored.get(identity)) and version.values
    }
    records = [*_some_records(dataset), *known.values()]
    columns = {name: [values.get(name, "") for values in records] for name in kinds}
    found = {
        header: targets
        for header, targets in find_mapping(content, columns, settled).items()
        if header not in chosen or {kinds[one] for one in targets} == {chosen[header]}
    }
    updates = [
        (old, mapped({header: cells[header][row] for header in found}, found))
        for row, old in known.items()
    ]
    names = [name for name in kinds if kinds[name] == "name"]
    verdicts = [is_unrelated(old, new, names) for old, new in updates]
    if 2 * verdicts.count(True) > max(len(verdicts), 2):
        return found  # other records under the same ids, so the import will be held
    return {
        header: targets
        for header, targets in found.items()
        if not any(_overwrites(updates, column) for column in targets)
    }


def is_unrelated(
    old: Mapping[str, str], new: Mapping[str, str], columns: Sequence[str]
) -> bool | None:
    """Whether at most half of the words stay. None if there are none to compare."""
    both = [name for name in columns if old.get(name) and new.get(name)]
    if all(old[name] == new[name] for name in both):
        return False if both else None
    first, second = (
        set(words(plain(" ".join(values[name] for name in both))))
        for values in (old, new)
    )
    return 2 * len(first & second) <= min(len(first), len(second)) > 0


def _overwrites(
    updates: Sequence[tuple[Mapping[str, str], Mapping[str, str]]], column: str
) -> bool:
    """A guess must not replace what known records say: `stock` is not their `rooms`."""
    changed = [
        plain(old[column]) != plain(new[column])
        for old, new in updates
        if old.get(column) and new.get(column)
    ]
    return 2 * sum(changed) > len(changed)


def _some_records(dataset: Dataset) -> list[dict[str, str]]:
    records = dataset.records.filter(withdrawn=False)
    step = records.count() // MOST_RECORDS + 1
    some = records.alias(rest=F("pk") % step).filter(rest=0)
    versions = (
        RecordVersion.objects.current().filter(record__in=some).order_by("record")
    )
    return list(versions.values_list("values", flat=True)[: 2 * MOST_RECORDS])
