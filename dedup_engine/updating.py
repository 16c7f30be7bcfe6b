"""New evidence from old, for a table in which few records have changed. The census stays that of the last full run."""

import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from dedup_engine.array_files import mapped, save_arrays, save_joined
from dedup_engine.arrays import Floats, Ints, locate, pair_keys
from dedup_engine.evidence import FROZEN, Evidence, save_facts
from dedup_engine.frozen import Frozen
from dedup_engine.indexes.matrix import MatrixIndex
from dedup_engine.links import Links, compared_links
from dedup_engine.points import POINT_ARRAYS, Points, Rows
from dedup_engine.prepared import Judged, Prepared
from dedup_engine.progress import Progress, silent
from dedup_engine.rematching import rematch
from dedup_engine.rivals import LIKELY
from dedup_engine.stock import digests_of, joined_by_rules
from dedup_engine.table import Table
from dedup_engine.vectors import Vectors

# Records that are parsed or matched at once, and rows that are copied at once.
BATCH, COPIED = 2000, 20_000


class Update:
    """An edited record counts as one that left and one that came. Both tables must be in the same order."""

    def __init__(self, old_folder: Path, table: Table) -> None:
        self._old_folder, self._old, self._table = old_folder, Evidence.load(old_folder), table
        self._old_places, known = mapped(old_folder, "places", "digests").values()
        self._digests, order = digests_of(table), np.argsort(known)
        self._was = np.r_[order, -1][locate(known[order], self._digests)]
        self._came = np.flatnonzero(self._was < 0).astype(np.int32)
        self._now = np.full(len(known), -1, dtype=np.int32)
        self._now[self._was[self._was >= 0]] = np.flatnonzero(self._was >= 0)
        self.changed = max(len(self._came), int((self._now < 0).sum()))
        self.changed_since_full: int = self._old.notes.get("changed", 0) + self.changed

    def write(self, folder: Path, notes: dict[str, Any], progress: Progress = silent) -> None:
        shutil.copytree(self._old_folder / FROZEN, folder / FROZEN, copy_function=_link)
        self._frozen = Frozen(folder / FROZEN)
        batches: list[Ints] = [self._came[start : start + BATCH] for start in range(0, len(self._came), BATCH)]
        vectors, flags = self._store_records(folder, batches, progress)
        features, counts = self._store_pairs(folder, self._rematch(batches, vectors, progress))
        notes = self._old.notes | notes | joined_by_rules(self._frozen, self._places)[1] | counts
        notes |= {"changed": self.changed_since_full, "matched": self.changed}
        save_facts(folder, features, self._old.scope, self._old.neighbours, notes, flags)

    # What `rematch` asks of the table as it is now.

    def prepared(self, records: Ints) -> Prepared:
        return self._frozen.unpack(self._places[records])

    def points(self, records: Ints) -> tuple[sparse.csr_array, Floats]:
        return self._points.take(records)

    def surroundings(self, records: Ints) -> Floats:
        return self._surroundings[records]

    def sources(self, records: Ints) -> Ints:
        return self._sources[records]

    def touching(self, records: Ints) -> Links:
        return Links.union(self._renewed.touching(records), self._lasting.touching(records))

    def _store_records(
        self, folder: Path, batches: list[Ints], progress: Progress
    ) -> tuple[list[Vectors], dict[str, list[int]]]:
        old, stays = self._old, np.maximum(self._was, 0)
        self._places, self._sources, apart = self._old_places[stays], old.sources[stays], old.apart[stays]
        self._surroundings = old.surroundings[stays] * (self._was >= 0)[:, None]
        flags = {why: [now for now in self._now[them].tolist() if now >= 0] for why, them in old.flags.items()}
        vectors = []
        for done, records in enumerate(batches):
            progress("preparing", done / len(batches))
            prepared = self._frozen.prepare(self._table.take(records.tolist()))
            self._places[records] = self._frozen.shelve(secrets.randbits(62), self._frozen.packer.pack(prepared))
            self._sources[records], apart[records] = prepared.records.sources, prepared.records.apart
            for why, flagged in prepared.flags.items():
                flags[why] = sorted(flags.get(why, []) + records[flagged].tolist())
            vectors.append(prepared.vectors())
        save_arrays(
            folder, {"places": self._places, "digests": self._digests, "sources": self._sources, "apart": apart}
        )
        save_joined(folder, self._all_points(vectors))
        self._points = Points.from_arrays(mapped(folder, *POINT_ARRAYS))
        return vectors, {why: them for why, them in flags.items() if them}

    def _all_points(self, vectors: list[Vectors]) -> Iterator[dict[str, Any]]:
        old = self._old.points
        text = sparse.vstack([old.text[0:0], *(part.text for part in vectors)], format="csr")
        keys = sparse.vstack([old.keys[0:0], *(part.keys for part in vectors)], format="csr")
        dense = np.concatenate([old.dense[:0], *(part.dense for part in vectors)])
        for start in range(0, len(self._was), COPIED):
            was = self._was[start : start + COPIED]
            stays, came = was[was >= 0], slice(*np.searchsorted(self._came, [start, start + COPIED]))
            order = np.argsort(np.argsort(was < 0, kind="stable"))
            both = (
                Rows.of(sparse.vstack([rows[stays], new[came]], format="csr")[order])
                for rows, new in ((old.text, text), (old.keys, keys))
            )
            yield Points(next(both), next(both), np.r_[old.dense[stays], dense[came]][order]).arrays()

    def _rematch(
        self, batches: list[Ints], vectors: list[Vectors], progress: Progress
    ) -> tuple[Links, list[tuple[Links, Judged]]]:
        """The new candidates, and the pairs that were judged anew, in the order in which they were."""
        before = compared_links(self._old)
        moved = Links(self._now[before.left], self._now[before.right], before.cheap, before.chance)
        stays = (moved.left >= 0) & (moved.right >= 0)
        self._lasting, self._renewed = moved.take(stays), moved.take(slice(0))
        bereft = moved.take(~stays & (moved.chance >= LIKELY)).records
        bereft = bereft[bereft >= 0]

        progress("candidates", 0)
        nothing = self._frozen.packer.sample.vectors().take(slice(0))
        queried = (
            np.concatenate([getattr(part, n).indices for part in (nothing, *vectors)]) for n in ("queries", "keys")
        )
        index = MatrixIndex.over(self._points, self._sources, *queried)
        # The bereft come last, when they have met any new duplicates.
        turns = [(part, records, bereft[:0]) for part, records in zip(vectors, batches, strict=True)]
        turns += [(nothing, self._came[:0], bereft[start : start + BATCH]) for start in range(0, len(bereft), BATCH)]
        candidates, judged = [self._renewed], []
        for done, (part, records, others) in enumerate(turns):
            progress("features", done / len(turns))
            found = rematch(self, self._frozen.reach, index, part, records, others)
            self._surroundings[records] = found.surroundings
            candidates.append(found.candidates)
            if found.judged:
                judged.append((found.links, found.judged))
                self._renewed = Links.union(found.links, self._renewed)
        return Links.union(*candidates), judged

    def _store_pairs(
        self, folder: Path, found: tuple[Links, list[tuple[Links, Judged]]]
    ) -> tuple[list[Any], dict[str, int]]:
        old, (fresh, judged) = self._old, found
        left, right = self._now[old.left], self._now[old.right]
        stays = (left >= 0) & (right >= 0)
        rows = np.flatnonzero(stays[old.kept])
        left, right, cheap = left[stays], right[stays], old.cheap[stays]
        at = np.searchsorted(pair_keys(left, right), fresh.keys)
        left, right = np.insert(left, at, fresh.left), np.insert(right, at, fresh.right)
        cheap = np.insert(cheap, at, fresh.cheap)

        # The latest judgement of a pair comes first, and the old evidence last.
        latest = [one for _links, one in reversed(judged)]
        keys, firsts = np.unique(
            np.concatenate([*(links.keys for links, _ in reversed(judged)), self._lasting.keys]), return_index=True
        )
        values = np.concatenate([old.values[:0], *(one.values for one in latest)])
        prior = np.concatenate([*(one.prior for one in latest), old.prior[rows]])[firsts]
        rulings = np.concatenate([*(one.rulings for one in latest), old.rulings[rows]])[firsts]

        def blocks() -> Iterator[dict[str, Floats]]:
            for start in range(0, max(len(firsts), 1), COPIED):
                taken = firsts[start : start + COPIED]
                block, is_new = np.empty((len(taken), values.shape[1]), np.float32), taken < len(values)
                block[is_new], block[~is_new] = values[taken[is_new]], old.values[rows[taken[~is_new] - len(values)]]
                yield {"values": block}

        save_joined(folder, blocks())
        kept = locate(pair_keys(left, right), keys)
        save_arrays(folder, {"left": left, "right": right, "cheap": cheap, "kept": kept, "prior": prior})
        save_arrays(folder, {"rulings": rulings, "surroundings": self._surroundings})
        return old.features, {"candidates": len(left), "compared": len(kept)}


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some shared file systems have no hard links
        shutil.copyfile(source, target)
