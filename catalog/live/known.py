"""A dataset as live matching sees it: a run's records, overlaid by those that changed
since.

Ids are the database's.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from catalog.clusters.amendments import Amendments
from catalog.clusters.pairs import ScoredPairs
from catalog.models import Run
from dedup_engine.arrays import Ints
from dedup_engine.candidates.index import Channel, Found, Index, Search
from dedup_engine.candidates.vectors import Queries
from dedup_engine.evidence import FITTED, Evidence
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.presets.prepared import Prepared
from dedup_engine.store.records import Store


class Known:
    def __init__(self, run: Run) -> None:
        self.run, scored = run, ScoredPairs.of(run)
        self._positions, self._links = (
            scored.positions,
            Evidence.load(run.evidence_folder).links(scored.scores),
        )
        self.matcher = Matcher.load(run.evidence_folder / FITTED)
        self.store = self.matcher.store
        self.store.renumber(self._positions.records)

    def replace(self, changed: Ints, present: Ints, prepared: Prepared) -> None:
        """Of the changed records, those that are not present are withdrawn."""
        self.store.replace(changed, present, self.matcher.fitted.packer.pack(prepared))

    @contextmanager
    def trying(self, ids: Ints, prepared: Prepared) -> Iterator[None]:
        """For a while, these values stand in for the stored ones."""
        with self.store.borrowing(ids, self.matcher.fitted.packer.pack(prepared)):
            yield

    def pairs(self, records: Ints, without: Ints | None = None) -> Links:
        """Their stored pairs, but for those with a record of `without`, which must
        ascend.
        """
        links = Amendments(self.run.dataset, self.run).touching(
            self._links, self._positions, records
        )
        stays = self.store.holds(links.left) & self.store.holds(links.right)
        return links if without is None else links.take(stays & ~links.touches(without))


@dataclass
class Screened:
    """An index may be ahead of the database, after a crash or a new run.

    This leaves out what is not known yet.
    """

    index: Index
    store: Store

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Queries, ids: Ints
    ) -> Found:
        if len(searches) == 1:
            return self._known(channel, searches[0], vectors, ids)
        # The second is across sources, and the first has often found all that it would.
        widest, across = searches
        found = self.index.neighbours(channel, [widest], vectors, ids)
        is_cut = np.bincount(found.rows, minlength=len(ids)) == widest.limit
        found = found.take(self.store.holds(found.ids))
        sources = self.store.outline(found.ids).records.sources
        others = found.take(sources != vectors.sources[found.rows])
        places = np.arange(len(others.rows)) - np.searchsorted(others.rows, others.rows)
        rows = np.flatnonzero(
            (np.bincount(others.rows, minlength=len(ids)) < across.limit) & is_cut
        )
        parts = [others.take((places < across.limit) & ~np.isin(others.rows, rows))]
        if len(rows):
            more = self._known(channel, across, vectors.take(rows), ids[rows])
            parts.append(more._replace(rows=rows[more.rows]))
        second = Found.joined(parts)
        return Found.joined([found, second._replace(searches=second.searches + 1)])

    def _known(
        self, channel: Channel, search: Search, vectors: Queries, ids: Ints
    ) -> Found:
        found = self.index.neighbours(channel, [search], vectors, ids)
        return found.take(self.store.holds(found.ids))
