"""Which pairs are worth a look, and which of those are worth the costly features."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, Pairs, distinct, in_blocks, locate, pair_keys, split_keys
from dedup_engine.clustering import components
from dedup_engine.context import ranks
from dedup_engine.index import Index, MatrixIndex, Search
from dedup_engine.points import cheap_scores
from dedup_engine.progress import Progress, within
from dedup_engine.records import Records
from dedup_engine.settings import Scope
from dedup_engine.tokens import dots
from dedup_engine.vectors import Vectors

MOST_FOR_MATRIX = 50_000
# Up to this many records, every pair is a candidate.
MOST_FOR_ALL_PAIRS = 30
KEPT_BEST = 12
# Below this cheap score, a pair is kept only for its rank.
ALIKE = 0.25


@dataclass
class Candidates:
    """Pairs in scope, sorted by (left, right), with two rough scores from 0 to 1."""

    left: Ints
    right: Ints
    cheap: Floats  # mostly the similarity of the texts
    nearness: Floats  # in the dense vector alone

    def joined(self, other: "Candidates", wanted: Bools) -> "Candidates":
        """These, with the wanted ones of other pairs."""
        at = np.searchsorted(pair_keys(self.left, self.right), pair_keys(other.left, other.right)[wanted])
        return Candidates(**{name: np.insert(own, at, vars(other)[name][wanted]) for name, own in vars(self).items()})


def find_candidates(
    records: Records, vectors: Vectors, scope: Scope, extra: Ints, workspace: Path, progress: Progress
) -> Candidates:
    """Each record's neighbours, the pairs whose keys are in `extra`, and the pairs that hold crowds together."""
    keys = distinct(np.r_[nearest_pairs(records, vectors, scope, workspace, within(progress, 0, 0.6)), extra])
    found = _scored(vectors, *in_scope(records, scope, keys), within(progress, 0.6, 0.9))
    hubs = hub_pairs(records, found)
    more = _scored(vectors, *in_scope(records, scope, hubs[locate(keys, hubs) < 0]), within(progress, 0.9, 1))
    return found.joined(more, more.cheap >= ALIKE)


def open_index(records: Records, workspace: Path) -> Index:
    if records.count < MOST_FOR_MATRIX and not records.settings.always_index:
        return MatrixIndex()
    from dedup_engine.edge_index import EdgeIndex  # a native library that most runs never load

    return EdgeIndex(workspace)


def nearest_pairs(records: Records, vectors: Vectors, scope: Scope, workspace: Path, progress: Progress) -> Ints:
    """The keys of the pairs in which one record is among the other's nearest."""
    limit = records.settings.neighbours
    if records.count <= min(MOST_FOR_ALL_PAIRS, limit):
        return pair_keys(*np.triu_indices(records.count, 1))
    with closing(open_index(records, workspace)) as index:
        index.add(vectors, records.sources, within(progress, 0, 0.1))
        found = [index.neighbours("text", _searches(records, scope, limit), within(progress, 0.1, 0.7))]
        if vectors.dense.shape[1]:
            found.append(index.neighbours("dense", _searches(records, scope, limit // 5), within(progress, 0.7, 1)))
    return distinct(np.concatenate([pair_keys(*pairs) for pairs in found]))


def _searches(records: Records, scope: Scope, limit: int) -> list[Search]:
    searches = [Search(max(limit, 1), scope)]
    if scope == Scope.all and records.source_count > 1:
        # One prolific source must not fill the list.
        searches.append(Search(max(limit // 4, 1), Scope.across_sources))
    return searches


def in_scope(records: Records, scope: Scope, keys: Ints) -> Pairs:
    left, right = split_keys(keys)
    allowed = left != right
    if scope != Scope.all:
        allowed &= (records.sources[left] == records.sources[right]) == (scope == Scope.within_source)
    return left[allowed], right[allowed]


def _scored(vectors: Vectors, left: Ints, right: Ints, progress: Progress) -> Candidates:
    def score(part: slice) -> tuple[Floats, Floats]:
        text = dots(vectors.text, left[part], right[part])
        return cheap_scores(text, vectors.dense[left[part]], vectors.dense[right[part]])

    scores = np.empty((2, len(left)), dtype=np.float32)
    for part, block in in_blocks(score, len(left), 20_000):
        scores[:, part] = np.clip(block, 0, 1)
        progress("candidates", part.stop / max(len(left), 1))
    return Candidates(left, right, scores[0], scores[1])


def hub_pairs(records: Records, found: Candidates) -> Ints:
    """Keys that tie together each crowd of alike records too large for one list of neighbours.

    Each member is paired with the same few, the crowd's centre and its nearest, or one entity's variants would
    only ever meet their own kind.
    """
    left, right, cheap = found.left, found.right, found.cheap
    limit, alike = records.settings.neighbours, cheap >= ALIKE
    ends, others = np.r_[left[alike], right[alike]], np.r_[right[alike], left[alike]]
    scores = np.tile(cheap[alike], 2)
    full = np.bincount(ends, minlength=records.count) >= limit
    inside = full[ends] & full[others]
    crowds = components(records.count, ends[inside], others[inside])
    centrality = np.bincount(ends, scores, records.count)
    keys: list[Ints] = [np.zeros(0, dtype=np.int64)]
    for crowd in np.flatnonzero(np.bincount(crowds) > limit):
        members = np.flatnonzero(crowds == crowd)
        around = np.flatnonzero(ends == members[centrality[members].argmax()])
        hubs = others[around[np.argsort(-scores[around], kind="stable")[:limit]]]
        keys.append(pair_keys(members[:, None], hubs[None, :]).ravel())
    return distinct(np.concatenate(keys))


def worth_keeping(records: Records, found: Candidates) -> Bools:
    """Each record's best few from its own source and from others, its nearest few, and all that rival its best."""
    left, right, cheap, nearness = found.left, found.right, found.cheap, found.nearness
    if records.count <= MOST_FOR_ALL_PAIRS:
        return np.ones(len(left), dtype=bool)
    ends, scores = np.r_[left, right], np.r_[cheap, cheap]
    across = np.tile(records.sources[left] != records.sources[right], 2)
    few = np.where(across | (records.source_count == 1), KEPT_BEST, KEPT_BEST // 2)
    leading = ranks(2 * ends + across, scores) < few
    if nearness.any():
        both = np.r_[nearness, nearness]
        leading |= (ranks(ends, both) < KEPT_BEST // 2) & (both > 0)
    best = np.zeros(records.count, dtype=np.float32)
    np.maximum.at(best, ends, scores)
    rivalling = cheap >= np.maximum(0.4 * np.minimum(best[left], best[right]), ALIKE)
    return leading.reshape(2, -1).any(axis=0) | rivalling
