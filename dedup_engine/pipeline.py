"""From a table to the evidence about its pairs, in memory. `chunked` does the same for a large table."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dedup_engine.arrays import Bools, Ints, distinct, locate, pair_keys
from dedup_engine.candidates import ALIKE, Candidates, Reach, hub_pairs, pairs_within, rivalling
from dedup_engine.census import Census
from dedup_engine.context import surroundings
from dedup_engine.evidence import Evidence
from dedup_engine.indexes.base import Index
from dedup_engine.indexes.matrix import MatrixIndex
from dedup_engine.points import Points
from dedup_engine.prepared import Prepared, scope_of
from dedup_engine.progress import Progress, reporting, silent, within
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.vectors import Vectors

# Up to this many records, every pair is a candidate and is compared in full.
MOST_FOR_ALL_PAIRS = 30


def gather_evidence(table: Table, settings: Settings, *, workspace: Path, progress: Progress = silent) -> Evidence:
    """Candidates and their features. Only `workspace` is written to, and it is left as it was found."""
    prepared = Prepared(table, settings, Census.of(table.sources), progress)
    return evidence_about(prepared, workspace, progress)


def evidence_about(prepared: Prepared, workspace: Path, progress: Progress = silent) -> Evidence:
    records, groups = prepared.records, prepared.groups()
    reach = Reach(records.settings.neighbours, scope_of(records.settings), records.source_count)
    vectors = reporting(progress, "candidates", 0, prepared.vectors)
    with _index_of(vectors, records.settings, workspace, within(progress, 0, 0.1)) as index:
        ids = np.arange(records.count)
        if records.count <= min(MOST_FOR_ALL_PAIRS, reach.neighbours):
            near = pair_keys(*np.triu_indices(records.count, 1))
        else:
            near = pair_keys(*reach.nearest(index, vectors, ids, within(progress, 0.1, 0.55)))
        keyed = pair_keys(*reach.keyed(index, vectors, ids, within(progress, 0.55, 0.6)))
    suggested = distinct(np.r_[keyed, pairs_within(groups, reach.neighbours), prepared.embeddings.pairs()])
    found = _score(vectors, reach, distinct(np.r_[near, suggested]), within(progress, 0.6, 1))
    keep = reporting(progress, "candidates", 1, partial(_worth_comparing, prepared, reach, found))
    kept = np.flatnonzero(keep | (locate(suggested, pair_keys(found.left, found.right)) >= 0))

    compared = found.take(kept)
    around = surroundings(records.count, np.r_[compared.left, compared.right], np.tile(compared.cheap, 2))
    judged = prepared.judge(compared.left, compared.right, compared.cheap, around, groups, progress)
    return Evidence(
        sources=records.sources.astype(np.int32),
        apart=records.apart,
        points=Points.of(vectors),
        surroundings=around,
        left=found.left,
        right=found.right,
        cheap=found.cheap,
        kept=kept,
        **vars(judged),
        scope=reach.scope,
        neighbours=reach.neighbours,
        notes={"candidates": len(found.left), "compared": len(kept), **prepared.domain.notes},
        flags={reason: np.flatnonzero(flagged).tolist() for reason, flagged in prepared.flags.items() if flagged.any()},
    )


@contextmanager
def _index_of(vectors: Vectors, settings: Settings, workspace: Path, progress: Progress) -> Iterator[Index]:
    if not settings.always_index:
        yield reporting(progress, "candidates", 0, partial(MatrixIndex.of, vectors))
        return
    from dedup_engine.indexes.embedded import EmbeddedIndex  # a native library that most runs never load

    workspace.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="index-", dir=workspace) as folder:
        index = EmbeddedIndex(Path(folder) / "shard")
        try:
            index.create(vectors.dense.shape[1])
            index.upsert(vectors, np.arange(len(vectors)), progress)
            index.optimise()
            yield index
        finally:
            index.drop()


def _score(vectors: Vectors, reach: Reach, keys: Ints, progress: Progress) -> Candidates:
    """The pairs in scope, with those that hold crowds together."""
    scored = partial(Candidates.scored, lambda rows: (vectors.text[rows], vectors.dense[rows]))
    found = scored(*reach.allows(vectors.sources, keys), within(progress, 0, 0.8))
    hubs = hub_pairs(len(vectors), reach.neighbours, found.left, found.right, found.cheap)
    more = scored(*reach.allows(vectors.sources, hubs[locate(keys, hubs) < 0]), within(progress, 0.8, 1))
    return found.joined(more.take(more.cheap >= ALIKE))


def _worth_comparing(prepared: Prepared, reach: Reach, found: Candidates) -> Bools:
    sources, flagged = prepared.records.sources, prepared.flagged
    ends, cheap = np.r_[found.left, found.right], np.tile(found.cheap, 2)
    across = np.tile(sources[found.left] != sources[found.right], 2)
    worth = (reach.leading(ends, across, cheap, np.tile(found.nearness, 2)) | rivalling(ends, cheap)).reshape(2, -1)
    return (worth.any(axis=0) | (len(sources) <= MOST_FOR_ALL_PAIRS)) & ~flagged[found.left] & ~flagged[found.right]
