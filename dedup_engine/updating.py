"""New evidence from old, for a table in which few records have changed.

The fit stays that of the last full run.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import Bools, Ints, locate, split
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.compressed import Matrix, TextRows
from dedup_engine.evidence import FITTED, Evidence, Judged
from dedup_engine.features.context import LIKELY
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.pipeline import evidence_of, match
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.store.batches import ABSENT
from dedup_engine.store.records import PARSED_AT_ONCE, lines_of
from dedup_engine.table import Table


class Update:
    """An edited record counts as one that left and one that came.

    Those that stay keep their order, and those that came follow.
    """

    def __init__(
        self, old_folder: Path, table: Table, unchanged: Bools | None = None
    ) -> None:
        """`table` need not have the old records that are known to be `unchanged`."""
        self._old, self._matcher = (
            Evidence.load(old_folder),
            Matcher.load(old_folder / FITTED),
        )
        lines = list(lines_of(table, self._matcher.fitted.columns))
        known, digests = self._matcher.store.cells.digests, TextRows.digests_of(lines)
        self.stays = np.isin(known, digests)  # by old position
        self.came = np.flatnonzero(
            ~np.isin(digests, known[self.stays])
        )  # rows of `table`
        if unchanged is not None:
            self.stays |= unchanged
        self._lines = [lines[row] for row in self.came.tolist()]
        # Each old record's new position.
        self._now = np.where(self.stays, np.cumsum(self.stays) - 1, ABSENT).astype(
            np.int32
        )
        self.changed = max(len(self.came), int((~self.stays).sum()))
        self.changed_since_full: int = self._old.notes.get("changed", 0) + self.changed

    def use_parsed(self, folder: Path) -> None:
        """Records that `Store.write_parsed` has put there need no parsing."""
        self._matcher.store.use_parsed(folder)

    def evidence(self, progress: Progress = silent) -> Evidence:
        old, matcher = self._old, self._matcher
        came = self._take_in(progress)
        before = self._renumbered(old.links())
        stays = np.minimum(before.left, before.right) != ABSENT
        lasting, former = (
            before.take(stays),
            before.take(~stays & (before.score >= LIKELY)).records,
        )
        matcher.index = reporting(
            progress, "candidates", 0, lambda: matcher.index_for(came)
        )
        matched = match(
            came, matcher, lasting.touching, former[former != ABSENT], progress=progress
        )
        matcher.index = None

        earlier = Links(old.left, old.right, old.alone, old.alone, old.similarity)
        if not self.stays.all():
            earlier = self._renumbered(
                earlier.take(self.stays[old.left] & self.stays[old.right])
            )
        # A pair that was judged again has its new row.
        rows = np.flatnonzero(stays)
        is_outdated = np.zeros(len(rows), dtype=bool)
        again = locate(lasting.keys, matched.links.keys)
        is_outdated[again[again >= 0]] = True
        keys, new = lasting.keys[~is_outdated], matched.judged
        at = np.searchsorted(keys, matched.links.keys)
        rows = np.insert(rows[~is_outdated], at, len(stays) + np.arange(len(at)))
        assert isinstance(new.values, Matrix)
        judged = Judged(
            old.features,
            Matrix.stacked([old.values, new.values]),
            np.r_[old.prior, new.prior],
            np.r_[old.rulings, new.rulings],
        )
        evidence = evidence_of(
            matcher,
            earlier.with_more(matched.candidates),
            np.insert(keys, at, matched.links.keys),
            judged.chosen(rows),
        )
        evidence.notes |= {"changed": self.changed_since_full, "matched": self.changed}
        return evidence

    def _take_in(self, progress: Progress) -> Ints:
        """The new records' positions."""
        fitted, store = self._matcher.fitted, self._matcher.store
        store.renumber(self._now)
        came, row = len(store.cells) + np.arange(len(self.came)), store.cells.stored
        store.cells = TextRows.stacked([store.cells, TextRows.of(self._lines)])
        first, *later = self._matcher.postings
        parts = list(map(MatrixIndex.from_arrays, later))
        for some in split(np.arange(len(came)), PARSED_AT_ONCE) if len(came) else ():
            progress("preparing", some[0] / len(came))
            prepared = fitted.prepare(store.table(came[some]))
            parts.append(MatrixIndex.of(prepared.vectorise(), row + some))
            store.add(came[some], fitted.packer.pack(prepared))
        # However many updates follow each other, there are few files to open.
        store.outlines.compact()
        if parts:
            self._matcher.postings = [
                first,
                Bundle.of(MatrixIndex.joined(parts).arrays()),
            ]
        return came

    def _renumbered(self, links: Links) -> Links:
        return replace(links, left=self._now[links.left], right=self._now[links.right])
