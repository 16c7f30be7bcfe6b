"""A dataset as live matching sees it: a run's records, overlaid by those that changed since."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from catalog.bulk import id_lists
from catalog.live.amendments import Amendments
from catalog.models import LiveRecord, Run
from catalog.pairs import ScoredPairs
from catalog.positions import ABSENT
from dedup_engine.array_files import mapped
from dedup_engine.arrays import Bools, Floats, Ints, Pairs
from dedup_engine.evidence import FROZEN, Evidence
from dedup_engine.frozen import Frozen
from dedup_engine.indexes.base import Channel, Index, Search
from dedup_engine.links import Links, compared_links
from dedup_engine.points import Points, Rows
from dedup_engine.prepared import Prepared
from dedup_engine.progress import Progress
from dedup_engine.vectors import Vectors


@dataclass(slots=True)
class Point:
    """What is kept in memory of a changed record."""

    source: int
    surroundings: Floats
    dense: Floats
    text: tuple[Ints, Floats]
    keys: tuple[Ints, Floats]

    def to_bytes(self) -> bytes:
        sizes = np.array([len(self.dense), len(self.text[0]), len(self.keys[0])], np.int32)
        return b"".join(array.tobytes() for array in (sizes, self.surroundings, self.dense, *self.text, *self.keys))

    @classmethod
    def from_bytes(cls, source: int, stored: bytes) -> Self:
        words = np.frombuffer(stored, np.int32)
        dense, text, keys = words[:3].tolist()
        _, around, place, *rest = np.split(words, np.cumsum([3, 2, dense, text, text, keys]))
        weights = rest[1].view(np.float32), rest[3].view(np.float32)
        return cls(
            source, around.view(np.float32), place.view(np.float32), (rest[0], weights[0]), (rest[2], weights[1])
        )


def as_points(points: Sequence[Point]) -> Points:
    text, keys = (Rows.stacked([getattr(point, name) for point in points]) for name in ("text", "keys"))
    return Points(text, keys, np.array([point.dense for point in points]))


class Known:
    """What `rematch` reads. Records in `pending` are being matched, and stand in for their stored selves."""

    def __init__(self, run: Run) -> None:
        self.run, self.evidence = run, Evidence.load(run.evidence_folder)
        self.frozen, scored = Frozen(run.evidence_folder / FROZEN), ScoredPairs.of(run)
        self.positions, self._links = scored.positions, compared_links(self.evidence, scored.scores)
        (self._places,) = mapped(run.evidence_folder, "places").values()
        stored = run.live_records.values_list("record_id", "source", "point").iterator()
        # None for a withdrawn record.
        self.changed: dict[int, Point | None] = {
            record: Point.from_bytes(source, bytes(point)) if point else None for record, source, point in stored
        }
        self.pending: dict[int, Point | None] = {}
        self.pending_parsed: dict[int, bytes] = {}
        self._overlay = ChainMap(self.pending, self.changed)

    def clear_pending(self) -> None:
        self.pending.clear()
        self.pending_parsed.clear()

    def holds(self, records: Ints) -> Bools:
        at, later = self._split(records)
        held = at != ABSENT
        held[list(later)] = [point is not None for point in later.values()]
        return held

    def prepared(self, records: Ints) -> Prepared:
        at, later = self._split(records)
        stored = LiveRecord.objects.filter(run=self.run).values_list("record_id", "prepared")
        wanted = set(records[list(later)].tolist()) - self.pending_parsed.keys()
        parsed = {
            record: bytes(found or b"") for ids in id_lists(wanted) for record, found in stored.filter(record__in=ids)
        }
        parsed |= self.pending_parsed
        of_run = iter(self.frozen.read(self._places[at[at != ABSENT]]))
        ids = enumerate(records.tolist())
        return self.frozen.packer.unpack([parsed[record] if row in later else next(of_run) for row, record in ids])

    def points(self, records: Ints) -> tuple[sparse.csr_array, Floats]:
        at, later = self._split(records)
        text, dense = self.evidence.points.take(at[at != ABSENT])
        if not later:
            return text, dense
        more, order = as_points(list(filter(None, later.values()))), np.argsort(np.argsort(at == ABSENT, kind="stable"))
        return sparse.vstack([text, more.text[0 : len(later)]], format="csr")[order], np.r_[dense, more.dense][order]

    def surroundings(self, records: Ints) -> Floats:
        return self._merged(records, self.evidence.surroundings, "surroundings")

    def sources(self, records: Ints) -> Ints:
        return self._merged(records, self.evidence.sources, "source")

    def touching(self, records: Ints) -> Links:
        links = self.stored_pairs(records)
        return links.take(~links.touches(np.array(sorted(self.pending), dtype=np.int64)))

    def stored_pairs(self, records: Ints) -> Links:
        return Amendments(self.run.dataset, self.run).touching(self._links, self.positions, records)

    def _merged(self, records: Ints, of_run: np.ndarray, name: str) -> np.ndarray:
        at, later = self._split(records)
        found = np.empty((len(records), *of_run.shape[1:]), of_run.dtype)
        found[at != ABSENT] = of_run[at[at != ABSENT]]
        for row, point in later.items():
            found[row] = getattr(point, name)
        return found

    def _split(self, records: Ints) -> tuple[Ints, dict[int, Point | None]]:
        """The positions in the run of those that have not changed; and the others, by their row."""
        at, changed, pending = self.positions.of(records), self.changed, self.pending
        rows = [(row, record) for row, record in enumerate(records.tolist()) if record in changed or record in pending]
        later = {row: self._overlay[record] for row, record in rows}
        at[list(later)] = ABSENT
        return at, later


@dataclass
class Screened:
    """An index may be ahead of the database, after a crash or a new run. This leaves out what is not known yet."""

    index: Index
    known: Known

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Vectors, ids: Ints, progress: Progress
    ) -> Pairs:
        rows, others = self.index.neighbours(channel, searches, vectors, ids, progress)
        held = self.known.holds(others)
        return rows[held], others[held]
