"""Matching the records that changed, among others that were matched before."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats, Ints, distinct, locate
from dedup_engine.candidates import Reach
from dedup_engine.indexes.base import Index
from dedup_engine.links import Links
from dedup_engine.prepared import Judged, Prepared
from dedup_engine.rivals import LIKELY, POSSIBLE, judge_links, with_rivals, worth_keeping
from dedup_engine.vectors import Vectors


class Known(Protocol):
    """The table as it is now, changed records included. Records are named by ids, which are asked for in order."""

    def prepared(self, records: Ints) -> Prepared: ...

    def points(self, records: Ints) -> tuple[sparse.csr_array, Floats]:
        """Their text and dense vectors."""

    def surroundings(self, records: Ints) -> Floats: ...

    def sources(self, records: Ints) -> Ints:
        """In any order."""

    def touching(self, records: Ints) -> Links:
        """Their pairs from before, but none of a changed record."""


@dataclass
class Rematched:
    candidates: Links  # of the changed records
    surroundings: Floats  # of each of them
    links: Links  # the pairs that were judged anew: theirs that are worth keeping, and those that they sway
    judged: Judged | None  # None when there are no such pairs


def rematch(known: Known, reach: Reach, index: Index, vectors: Vectors, changed: Ints, bereft: Ints) -> Rematched:
    """`vectors` are those of `changed`. `bereft` are the likely duplicates that changed or withdrawn records had."""
    found, around = reach.compared(index, vectors, changed, known.points, known.sources)
    candidates = Links.union(Links(found.left, found.right, found.cheap, np.zeros_like(found.cheap)))

    def judge(links: Links) -> Judged:
        records = links.records
        surroundings, at = known.surroundings(records), locate(changed, records)
        surroundings[at >= 0] = around[at[at >= 0]]
        return judge_links(links, known.prepared(records), surroundings)

    if len(candidates):
        first = judge(candidates)
        candidates.chance = first.hopes
    fresh = candidates.take(worth_keeping(candidates, of=changed))
    core = distinct(np.r_[changed, bereft, fresh.take(fresh.chance >= LIKELY).records])
    links = with_rivals(_with(fresh, known.touching), core)
    if not len(links):
        return Rematched(candidates, around, links, None)
    judged = judge(links)
    swayed = links.touches(core) & (np.maximum(links.chance, judged.hopes) >= POSSIBLE)
    rows = np.flatnonzero(swayed | links.touches(changed))
    links.chance = judged.hopes
    return Rematched(candidates, around, links.take(rows), judged.take(rows))


def _with(fresh: Links, earlier: Callable[[Ints], Links]) -> Callable[[Ints], Links]:
    return lambda records: Links.union(fresh.touching(records), earlier(records))
