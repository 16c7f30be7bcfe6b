"""Storing a batch of messages: one transaction, whose cost does not grow with the
dataset.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace

from django.db import transaction
from django.utils import timezone

from annotation import record_changes
from catalog.clusters import withdrawals
from catalog.datasets import sources
from catalog.errors import Refusal
from catalog.files.limits import MAX_COLUMNS
from catalog.files.sheet import excerpt
from catalog.imports import importing
from catalog.imports.versions import Identity
from catalog.models import Dataset, Import
from catalog.models.datasets import ID, SOURCE
from catalog.records import erased
from catalog.streams import outbox
from catalog.streams.models import Outgoing, Stream, Watermark
from dedup_engine.schema import Kind
from twinsift.streaming import messages, streams
from twinsift.streaming.messages import Change, DeadLetter, Message

RESERVED = "cluster_id"


def store(dataset: Dataset, batch: Sequence[Message]) -> None:
    """Apply the messages, in their order. Storing any of them again changes nothing."""
    with transaction.atomic():
        stream = streams.find(dataset.lock())
        intake = Intake(stream)
        intake.take(batch)
        intake.save()


class Intake:
    def __init__(self, stream: Stream) -> None:
        self.stream, self.dataset = stream, stream.dataset
        self.identifying = self.dataset.role_columns
        self.columns = {name.casefold(): name for name, _kind in self.dataset.columns}
        self.dead_letters: list[DeadLetter] = []
        self.latest: dict[Identity, Change] = {}
        self.records: dict[Identity, tuple[int, bool]] = {}
        # Those that are new or were withdrawn, and so start from nothing.
        self.whole: set[Identity] = set()
        self.erased: set[Identity] = set()
        self.marks: dict[Identity, Watermark] = {}
        self.sources: dict[str, set[str]] = defaultdict(set)

    def take(self, batch: Sequence[Message]) -> None:
        changes = list(self._read(batch))
        self._load({change.key for _message, change in changes})
        written = {self.stream.source, *(change.source for _message, change in changes)}
        spelt = sources.spellings(written, sources.names(self.dataset))
        possible = {
            (spelt[change.source or self.stream.source], change.key)
            for _message, change in changes
        }
        self.erased = erased.among(self.dataset, possible | self.records.keys())
        for message, change in changes:
            try:
                source = self._source_of(change)
                self._apply(message, replace(change, source=spelt.get(source, source)))
            except Refusal as refusal:
                self._reject(message, refusal)

    def _read(self, batch: Sequence[Message]) -> Iterator[tuple[Message, Change]]:
        for message in batch:
            if not self._advance(message):
                self.stream.ignored += 1
                continue
            try:
                yield message, messages.read(message, self.identifying, self.columns)
            except Refusal as refusal:
                self._reject(message, refusal)

    def _advance(self, message: Message) -> bool:
        """False for a message that was stored before."""
        partition = str(message.partition)
        if message.offset < self.stream.places.get(partition, [0])[0]:
            return False
        self.stream.places[partition] = message.offset + 1, message.digest
        return True

    def _reject(self, message: Message, refusal: Refusal) -> None:
        self.stream.rejected += 1
        self.dead_letters.append(
            DeadLetter.of(message, self.stream.records_topic, str(refusal))
        )

    def _load(self, keys: Collection[str]) -> None:
        known = self.dataset.records.filter(key__in=keys).values_list(
            "source", "key", "pk", "withdrawn"
        )
        for source, key, record, withdrawn in known:
            self.records[source, key] = record, withdrawn
            self.sources[key].add(source)
        self.marks = {
            (mark.source, mark.key): mark
            for mark in self.stream.watermarks.filter(key__in=keys)
        }

    def _source_of(self, change: Change) -> str:
        if SOURCE not in self.identifying or change.source or self.stream.source:
            return change.source or self.stream.source
        known = self.sources[change.key]
        if len(known) > 1:
            raise Refusal(
                f"The id {excerpt(change.key)} is in several sources, so its source "
                "is needed."
            )
        if change.values is not None and not known:
            raise Refusal(
                f"It names no source: there is no {excerpt(self.identifying[SOURCE])} "
                "in its value or key."
            )
        return next(iter(known), "")

    def _apply(self, message: Message, change: Change) -> None:
        identity = change.source, change.key
        # A tombstone that came before its record may not have known the source.
        mark = self.marks.get(identity) or (
            None if self.sources[change.key] else self.marks.get(("", change.key))
        )
        if identity in self.erased or (mark and _is_out_of_date(message, change, mark)):
            self.stream.ignored += 1
            return
        if change.values is not None:
            change = replace(change, values=self._cells(change, change.values))
            self.sources[change.key].add(change.source)
        self.latest[identity] = change
        self.marks[identity] = Watermark(
            stream=self.stream,
            source=change.source,
            key=change.key,
            version=mark.version if mark and change.version is None else change.version,
            partition=message.partition,
            timestamp=message.timestamp,
        )
        self.stream.applied += 1

    def _cells(self, change: Change, given: dict[str, str]) -> dict[str, str]:
        """With those of the batch's earlier messages about the record."""
        identity, cells = (change.source, change.key), self._named(change, given)
        earlier = self.latest.get(identity)
        _record, was_absent = self.records.get(identity, (None, True))
        is_absent = (earlier.values is None) if earlier else was_absent
        if is_absent:
            roles = self.identifying.values()
            if not any(
                text.strip() for name, text in cells.items() if name not in roles
            ):
                raise Refusal(messages.NO_VALUES)
            self.whole.add(identity)
        identifying = {
            column: change.key if role == ID else change.source
            for role, column in self.identifying.items()
        }
        return ((earlier and earlier.values) or {}) | cells | identifying

    def _named(self, change: Change, given: dict[str, str]) -> dict[str, str]:
        """A field that the dataset lacks becomes a column that is kept and not
        compared.
        """
        headers, cells = self.dataset.mapping_of(change.source), {}
        new: dict[str, str] = {}
        for name, text in given.items():
            folded = name.casefold()
            if name in headers:
                cells[name] = text
            elif folded in self.columns:
                cells[self.columns[folded]] = text
            elif not text:  # an object that is null empties its columns
                inner = (one for one in self.columns if one.startswith(f"{folded}."))
                cells |= {self.columns[one]: "" for one in inner}
            elif folded != RESERVED:
                cells[new.setdefault(folded, name)] = text
        if len(self.columns) + len(new) > MAX_COLUMNS:
            raise Refusal(
                f"Its new fields would take the dataset past {MAX_COLUMNS:,} columns."
            )
        self.columns |= new
        return cells

    def save(self) -> None:
        if self.latest:
            self._save_records()
        Watermark.objects.bulk_create(
            [self.marks[identity] for identity in self.latest],
            update_conflicts=True,
            unique_fields=["stream", "key", "source"],
            update_fields=["version", "partition", "timestamp"],
        )
        outbox.add(
            self.dataset, Outgoing.Kind.DEAD_LETTERS, map(asdict, self.dead_letters)
        )
        self.stream.save(
            update_fields=["places", "batch", "applied", "ignored", "rejected"]
        )

    def _save_records(self) -> None:
        dataset, batch, before = (
            self.dataset,
            self._todays_import(),
            self.dataset.records_changed,
        )
        if new := list(self.columns.values())[len(dataset.columns) :]:
            dataset.columns += [[name, Kind.ignore.value] for name in new]
            dataset.save(update_fields=["columns"])
        if rows := {
            identity: one.values
            for identity, one in self.latest.items()
            if one.values is not None
        }:
            importing.store(dataset, batch, rows, self.whole)
        gone = (
            self.records.get(identity)
            for identity, change in self.latest.items()
            if change.values is None
        )
        if leaving := [
            record for record, withdrawn in filter(None, gone) if not withdrawn
        ]:
            withdrawals.withdraw(dataset, leaving, dataset.next_change())
            batch.withdrawn += len(leaving)
            batch.save(update_fields=["withdrawn"])
        if dataset.records_changed != before:
            record_changes.follow(dataset, since=before)
            dataset.want_matching()

    def _todays_import(self) -> Import:
        batch = self.stream.batch
        if batch is None or batch.created_at.date() != timezone.now().date():
            batch = self.stream.batch = self.dataset.imports.create(
                file_name=f"Kafka: {self.stream.records_topic}"
            )
        return batch


def _is_out_of_date(message: Message, change: Change, mark: Watermark) -> bool:
    if change.version is not None and mark.version is not None:
        # A deletion often carries the version of the row that it deleted.
        return change.version < mark.version or (
            change.version == mark.version and change.values is not None
        )
    # Within a partition Kafka's order holds, whatever the producers' clocks say.
    return message.partition != mark.partition and message.timestamp < mark.timestamp
