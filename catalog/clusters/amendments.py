"""A run's pairs as live matching has amended them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from django.db import connection
from django.db.models.expressions import RawSQL

from catalog.bulk import batches, id_lists, placeholders
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT, Positions
from catalog.models import Dataset, LivePair, LiveRecord, Run
from dedup_engine.arrays import Floats, Ints
from dedup_engine.links import Links

Pair = tuple[int, int]
# A match asks these twenty times, and the ORM takes longer than the database.
_CHANGED = "SELECT record_id FROM catalog_liverecord WHERE run_id = %s AND record_id"
_LINKS = (
    "SELECT left_id, right_id, score, alone, similarity FROM catalog_livepair "
    "WHERE run_id = %s AND {}_id"
)


class Amendments:
    """Records are named by their database ids.

    A dataset that never asked for live matching costs no query.
    """

    def __init__(self, dataset: Dataset, run: Run | None) -> None:
        self._exist = bool(run and dataset.wanted_change > run.change)
        self._run = run.pk if run else None
        self._records, self._pairs = (
            LiveRecord.objects.filter(run=run),
            LivePair.objects.filter(run=run),
        )

    def changed(self, records: Iterable[int]) -> set[int]:
        """Those whose pairs from the run no longer count."""
        return {record for (record,) in self._select(_CHANGED, records)}

    def applied(self, pairs: ScoredPairs) -> ScoredPairs:
        """`pairs` are all of the run's among some records."""
        positions, ids = pairs.positions, pairs.positions.records.tolist()
        if not self._exist:
            return pairs
        found = self._records.values_list("record_id", "source", "apart", "marks")
        changed = [
            row for part in id_lists(ids) for row in found.filter(record__in=part)
        ]
        stale, options = positions.of([row[0] for row in changed]), dict(pairs.options)
        for at, name in enumerate(("sources", "apart", "marks"), start=1):
            if options[name] is not None and changed:
                options[name] = options[name].copy()
                options[name][stale] = [row[at] for row in changed]
        later = self._links("left", ids)
        later.left, later.right = positions.of(later.left), positions.of(later.right)
        earlier = Links.scored(pairs.left, pairs.right, pairs.scores)
        both = Links.union(
            later.take(later.right != ABSENT),
            earlier.take(~earlier.touches(np.sort(stale))),
        )
        return replace(
            pairs, left=both.left, right=both.right, scores=both.score, options=options
        )

    def touching(self, of_run: Links, positions: Positions, records: Ints) -> Links:
        """The pairs of some records, given the run's pairs by position."""
        at = positions.of(records)
        earlier = of_run.touching(at[at != ABSENT])
        earlier.left, earlier.right = (
            positions.records[earlier.left],
            positions.records[earlier.right],
        )
        stale = np.array(sorted(self.changed(earlier.records.tolist())), dtype=np.int64)
        later = (self._links(end, records.tolist()) for end in ("left", "right"))
        return Links.union(*later, earlier.take(~earlier.touches(stale)))

    def features(self, pairs: Sequence[Pair]) -> dict[Pair, tuple[Floats, int]]:
        """The features and the ruling of those pairs that were scored since the run."""
        wanted = {(min(pair), max(pair)): pair for pair in pairs}
        found = self._pairs.values_list("left_id", "right_id", "values", "ruling")
        return {
            wanted[left, right]: (np.frombuffer(values, np.float32), ruling)
            for ids in self._batches(left for left, _right in wanted)
            for left, right, values, ruling in found.filter(left__in=ids)
            if (left, right) in wanted
        }

    def _links(self, end: str, records: list[int]) -> Links:
        table = np.array(self._select(_LINKS.format(end), records)).reshape(-1, 5).T
        return Links(*table[:2].astype(np.int64), *table[2:].astype(np.float32))

    def _select(self, query: str, records: Iterable[int]) -> list[tuple]:
        rows = []
        for ids in batches(set(records)) if self._exist else ():
            with connection.cursor() as cursor:
                cursor.execute(f"{query} IN ({placeholders(ids)})", [self._run, *ids])
                rows += cursor.fetchall()
        return rows

    def _batches(self, records: Iterable[int]) -> Iterable[RawSQL]:
        return id_lists(set(records)) if self._exist else ()
