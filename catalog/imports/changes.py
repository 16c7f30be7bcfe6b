"""What a file would change in a dataset. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog import records
from catalog.bulk import batches
from catalog.imports.identity import identify
from catalog.imports.layout import Layout
from catalog.imports.matching_columns import is_unrelated
from catalog.imports.versions import Change, known_versions, merged
from catalog.models import RecordVersion
from catalog.models.datasets import ID, SOURCE
from catalog.records import erased

STATES = ("added", "updated", "unchanged", "withdrawn")
EXAMPLES = 3


@dataclass(frozen=True)
class Sample:
    """One record of a preview."""

    id: str
    source: str
    title: str
    changes: dict[str, tuple[str, str]]  # by column, before and after


class Changes:
    """The counts are complete once it has been iterated."""

    def __init__(self, layout: Layout, replace_source: bool) -> None:
        self.layout, self.dataset = layout, layout.dataset
        self._replaces = replace_source
        rows = identify(layout)
        self.erased = erased.among(self.dataset, (row[:2] for row in rows))
        self.rows = [row for row in rows if row[:2] not in self.erased]
        self.counts = dict.fromkeys(STATES, 0)
        self.examples: dict[str, list[Sample]] = {state: [] for state in STATES}
        # By source: of the listed records that it has, how many there are, how many
        # the file names anew, and the first of those that it names in unrelated words.
        self.known = Counter[str]()
        self.compared = Counter[str]()
        self.unrelated = Counter[str]()
        self.first_unrelated: dict[str, Sample] = {}
        self.leaving: dict[int, str] = {}  # with their sources
        self.returning: list[int] = []
        # What each source will remember.
        self.mappings = {
            source: {
                one: to for one, to in layout.mapping_of(source).items() if to != [one]
            }
            for source in layout.sources
        }
        kinds = layout.kind_of
        self._roles = {name for name, kind in kinds.items() if kind in (ID, SOURCE)}
        self._naming = [name for name, kind in kinds.items() if kind == "name"] or [
            name for name, kind in kinds.items() if kind in ("address", "text", "code")
        ]

    def __iter__(self) -> Iterator[list[Change]]:
        has_records = bool(self.dataset.pk) and self.dataset.records.exists()
        unlisted = self._unlisted() if has_records else {}
        for some in batches(self.rows):
            wanted = (row[:2] for row in some if has_records)
            known = known_versions(self.dataset, wanted)
            cells = (
                self.layout.cells_of(self.layout.sheet.rows[row[2]]) for row in some
            )
            yield [
                self._count(self._change(source, key, known.get((source, key)), own))
                for (source, key, _at), own in zip(some, cells, strict=True)
            ]
        if self._replaces:
            self.leaving, self.counts["withdrawn"] = unlisted, len(unlisted)
            shown = records.current_versions(list(unlisted)[:EXAMPLES]).values()
            self.examples["withdrawn"] = [
                self._sample(Change.of(one, one.values)) for one in shown
            ]
            return
        # A mapping that has changed holds for the source's other records too.
        for ids in batches(unlisted):
            versions = records.current_versions(ids).values()
            again = (
                self._change(one.record.source, one.record.key, one, {})
                for one in versions
            )
            yield [self._count(one) for one in again if one.state == "updated"]

    @cached_property
    def listed(self) -> dict[str, set[str]]:
        keys = defaultdict(set)
        for source, key, _at in self.rows:
            keys[source].add(key)
        return keys

    def _unlisted(self) -> dict[int, str]:
        wanted = [
            source
            for source, mapping in self.mappings.items()
            if self._replaces
            or [*mapping.items()] != [*self.dataset.mapping_of(source).items()]
        ]
        present = self.dataset.records.filter(withdrawn=False, added_by_hand=False)
        return {
            record: source
            for some in batches(wanted)
            for record, source, key in present.filter(source__in=some)
            .values_list("pk", "source", "key")
            .iterator()
            if key not in self.listed[source]
        }

    def _change(
        self, source: str, key: str, old: RecordVersion | None, cells: dict[str, str]
    ) -> Change:
        return merged(
            source, key, old, cells, self.mappings[source], self.layout.kind_of
        )

    def _count(self, change: Change) -> Change:
        state, old, source = change.state, change.old, change.source
        self.counts[state] += 1
        if len(self.examples[state]) < EXAMPLES:
            self.examples[state].append(self._sample(change))
        if old and old.record.withdrawn:
            self.returning.append(old.record_id)
        elif old:
            self.known[source] += 1
            verdict = is_unrelated(old.values, change.values, self._naming)
            self.compared[source] += verdict is not None
            if verdict:
                self.unrelated[source] += 1
                self.first_unrelated.setdefault(source, self._sample(change))
        return change

    def _sample(self, change: Change) -> Sample:
        new, old = change.values, change.old.values if change.old else {}
        order = dict.fromkeys([*self._naming, *self.layout.kind_of])
        title = next(
            (new[name] for name in order if name in new.keys() - self._roles), ""
        )
        differing = {
            name: (old.get(name, ""), new.get(name, ""))
            for name in order
            if old and old.get(name) != new.get(name)
        }
        return Sample(change.key, change.source, title, differing)
