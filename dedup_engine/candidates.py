"""Which pairs are worth a look, and which of those are worth the costly features."""

from contextlib import closing
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, Pairs, distinct, in_blocks, pair_keys, split_keys
from dedup_engine.context import ranks
from dedup_engine.index import Index, MatrixIndex, Search
from dedup_engine.progress import Progress, within
from dedup_engine.records import Records
from dedup_engine.settings import Scope
from dedup_engine.tokens import dots
from dedup_engine.vectors import Vectors

MOST_FOR_MATRIX = 50_000
# Up to this many records, every pair is a candidate.
MOST_FOR_ALL_PAIRS = 30
KEPT_BEST = 12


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


def cheap_scores(vectors: Vectors, left: Ints, right: Ints, progress: Progress) -> tuple[Floats, Floats]:
    """A rough similarity, mostly of the texts, and the nearness in the dense vector alone. Both run from 0 to 1."""

    def score(part: slice) -> tuple[Floats, Floats]:
        text = dots(vectors.text, left[part], right[part])
        if not vectors.dense.shape[1]:
            return text, np.zeros_like(text)
        near = 1 / (1 + np.linalg.norm(vectors.dense[left[part]] - vectors.dense[right[part]], axis=1))
        return np.where(np.isnan(near), text, 0.75 * text + 0.25 * near), np.nan_to_num(near)

    scores = np.empty((2, len(left)), dtype=np.float32)
    for part, block in in_blocks(score, len(left), 20_000):
        scores[:, part] = np.clip(block, 0, 1)
        progress("candidates", part.stop / max(len(left), 1))
    return scores[0], scores[1]


def worth_keeping(records: Records, left: Ints, right: Ints, cheap: Floats, nearness: Floats) -> Bools:
    """Each record's best few from its own source and from others, its nearest few, and all that rival its best."""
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
    return leading.reshape(2, -1).any(axis=0) | (cheap >= np.maximum(0.4 * np.minimum(best[left], best[right]), 0.25))
