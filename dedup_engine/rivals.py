"""Judging some of a table's pairs as a run over all of it would: with their rivals beside them."""

from collections.abc import Callable

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, distinct, locate
from dedup_engine.context import ranks
from dedup_engine.links import Links
from dedup_engine.prepared import Judged, Prepared

# A pair this probable sways the other pairs of its records.
LIKELY = 0.03
# Features are kept for a pair this probable, and for each record's best few.
POSSIBLE, BEST_FEW = 0.002, 2


def worth_keeping(links: Links, of: Ints | None = None) -> Bools:
    """The possible pairs, and each record's best few by either score. With `of`, only those records' best."""
    best = _best(links, links.chance, BEST_FEW, of) | _best(links, links.cheap, BEST_FEW, of)
    return best | (links.chance >= POSSIBLE)


def _best(links: Links, scores: Floats, few: int, of: Ints | None) -> Bools:
    ends = np.r_[links.left, links.right]
    # The root spreads the tiny scores, which `ranks` would not tell apart.
    best = ranks(ends, np.tile(scores**0.25, 2), strict=True) < few
    by_left, by_right = (best if of is None else best & (locate(of, ends) >= 0)).reshape(2, -1)
    return by_left | by_right


def with_rivals(touching: Callable[[Ints], Links], core: Ints) -> Links:
    """The pairs of the core records and of their likely duplicates, and the best pair of their other partners."""
    own = touching(core)
    inner = distinct(np.r_[core, own.take(own.chance >= LIKELY).records])
    fringe = np.setdiff1d(own.records, inner, assume_unique=True)
    outer = touching(fringe)
    return Links.union(own, touching(np.setdiff1d(inner, core)), outer.take(_best(outer, outer.chance, 1, fringe)))


def judge_links(links: Links, prepared: Prepared, surroundings: Floats, groups: Ints | None = None) -> Judged:
    """The other arguments describe `links.records`. With no `groups`, rules join these records alone."""
    records = links.records
    left, right = np.searchsorted(records, links.left), np.searchsorted(records, links.right)
    # A record may have gained a better partner since its surroundings were noted.
    around = surroundings.copy()
    np.maximum.at(around[:, 1], np.r_[left, right], np.tile(links.cheap, 2))
    return prepared.judge(left, right, links.cheap, around, prepared.groups() if groups is None else groups)
