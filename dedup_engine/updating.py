"""New evidence from old, for a table in which few records have changed.

The fit stays that of the last full run.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import Ints, locate
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.evidence import FITTED, Evidence, Judged
from dedup_engine.features.context import LIKELY
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.pipeline import evidence_of, match
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.statistics.hashing import row_digests
from dedup_engine.store.records import ABSENT
from dedup_engine.table import Table

BATCH = 5000
DIGESTS_FILE = "digests.arrow"


def save_digests(folder: Path, table: Table) -> None:
    """Beside a table's evidence, for a later `Update` to tell what has changed."""
    Bundle.of({"digests": _digests(table)}).save(folder / DIGESTS_FILE)


def _digests(table: Table) -> Ints:
    return row_digests(
        table.sources,
        table.ids,
        *(table.columns[name] for name in sorted(table.columns)),
    )


class Update:
    """An edited record counts as one that left and one that came.

    Both tables must be in the same order.
    """

    def __init__(self, old_folder: Path, table: Table) -> None:
        self._old_folder, self._old, self._table = (
            old_folder,
            Evidence.load(old_folder),
            table,
        )
        known = Bundle.load(old_folder / DIGESTS_FILE)["digests"]
        order = np.argsort(known)
        was = np.r_[order, ABSENT][locate(known[order], _digests(table))]
        self._came = np.flatnonzero(was == ABSENT)
        # Each old record's new position.
        self._now = np.full(len(known), ABSENT, dtype=np.int32)
        self._now[was[was != ABSENT]] = np.flatnonzero(was != ABSENT)
        self.changed = max(len(self._came), int((self._now == ABSENT).sum()))
        self.changed_since_full: int = self._old.notes.get("changed", 0) + self.changed

    def evidence(self, progress: Progress = silent) -> Evidence:
        old, matcher = self._old, self._matcher(progress)
        before = self._renumbered(old.links())
        stays = np.minimum(before.left, before.right) != ABSENT
        lasting, former = (
            before.take(stays),
            before.take(~stays & (before.score >= LIKELY)).records,
        )
        matched = match(
            self._came,
            matcher,
            lasting.touching,
            former[former != ABSENT],
            progress=progress,
        )
        matcher.index = None

        earlier = self._renumbered(
            Links(old.left, old.right, old.alone, old.alone, old.similarity)
        )
        candidates = Links.union(
            matched.candidates,
            earlier.take(np.minimum(earlier.left, earlier.right) != ABSENT),
        )
        # Of a pair that was judged again, the new row comes first and stays.
        kept, firsts = np.unique(
            np.r_[matched.links.keys, lasting.keys], return_index=True
        )
        rows = np.r_[
            np.arange(len(matched.links)), len(matched.links) + np.flatnonzero(stays)
        ][firsts]
        new, values = (
            matched.judged,
            np.empty((len(old.features), len(rows)), dtype=np.float32),
        )
        for column, (ours, theirs) in enumerate(
            zip(new.values.T, old.values.T, strict=True)
        ):
            values[column] = np.r_[ours, theirs][rows]
        judged = Judged(
            old.features,
            values.T,
            np.r_[new.prior, old.prior][rows],
            np.r_[new.rulings, old.rulings][rows],
        )
        evidence = evidence_of(matcher, candidates, kept, judged)
        evidence.notes |= {"changed": self.changed_since_full, "matched": self.changed}
        return evidence

    def _matcher(self, progress: Progress) -> Matcher:
        matcher, came = Matcher.load(self._old_folder / FITTED), self._came
        fitted, store = matcher.fitted, matcher.store
        store.renumber(self._now)
        for start in range(0, len(came), BATCH):
            progress("preparing", start / len(came))
            some = came[start : start + BATCH]
            store.add(
                some,
                fitted.packer.pack(fitted.prepare(self._table.take(some.tolist()))),
            )
        count = len(self._table)
        matcher.index = reporting(
            progress,
            "candidates",
            0,
            lambda: MatrixIndex.over(count, store.vectors, came),
        )
        return matcher

    def _renumbered(self, links: Links) -> Links:
        return replace(links, left=self._now[links.left], right=self._now[links.right])
