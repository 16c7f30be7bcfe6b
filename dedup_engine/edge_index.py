"""The index on Qdrant Edge, Qdrant's embedded engine."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import qdrant_edge as edge
from scipy import sparse

from dedup_engine.arrays import Ints, Pairs
from dedup_engine.index import Channel, Search
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope
from dedup_engine.vectors import Vectors

BATCH = 200
# Below this many points a scan is quicker than building a graph, and exact.
LEAST_FOR_GRAPH = 20_000


class EdgeIndex:
    """A shard in a folder of its own under `workspace`, removed on closing."""

    def __init__(self, workspace: Path) -> None:
        workspace.mkdir(parents=True, exist_ok=True)
        self._folder = tempfile.mkdtemp(prefix="index-", dir=workspace)
        self._shard: edge.EdgeShard | None = None

    def add(self, vectors: Vectors, sources: Ints, progress: Progress) -> None:
        self._vectors, self._sources = vectors, sources.tolist()
        self._placed = np.isfinite(vectors.dense.sum(axis=1)) & bool(vectors.dense.shape[1])
        self._shard = shard = edge.EdgeShard.create(self._folder, _configuration(vectors.dense.shape[1]))
        shard.update(edge.UpdateOperation.create_field_index("source", edge.PayloadSchemaType.Integer))
        for start in range(0, len(sources), BATCH):
            points = [self._point(record) for record in range(start, min(start + BATCH, len(sources)))]
            shard.update(edge.UpdateOperation.upsert_points(points))
            progress("candidates", start / len(sources))
        if len(sources) >= LEAST_FOR_GRAPH:
            shard.optimize()

    def neighbours(self, channel: Channel, searches: Sequence[Search], progress: Progress) -> Pairs:
        searched = np.flatnonzero(self._placed if channel == "dense" else np.diff(self._vectors.queries.indptr))
        found = []
        for done, record in enumerate(searched.tolist()):
            found.append(np.concatenate([self._nearest(record, channel, search) for search in searches]))
            if done % BATCH == 0:
                progress("candidates", done / len(searched))
        owners = np.repeat(searched.astype(np.int32), [len(others) for others in found])
        return owners, np.concatenate([np.zeros(0, dtype=np.int32), *found])

    def close(self) -> None:
        if self._shard:
            self._shard.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _point(self, record: int) -> edge.Point:
        named: dict[str, Any] = {"text": _sparse_row(self._vectors.text, record)}
        if self._placed[record]:
            named["dense"] = self._vectors.dense[record].tolist()
        return edge.Point(record, named, {"source": self._sources[record]})

    def _nearest(self, record: int, channel: Channel, search: Search) -> Ints:
        assert self._shard, "add points before searching"
        vector = (
            _sparse_row(self._vectors.queries, record) if channel == "text" else self._vectors.dense[record].tolist()
        )
        query = edge.Query.Nearest(vector, using=channel)
        request = edge.SearchRequest(query, search.limit + 1, filter=_filter(search.scope, self._sources[record]))
        found = np.array([point.id for point in self._shard.search(request)], dtype=np.int32)
        return found[found != record][: search.limit]


def _configuration(dimensions: int) -> edge.EdgeConfig:
    return edge.EdgeConfig(
        vectors={"dense": edge.EdgeVectorParams(max(dimensions, 1), edge.Distance.Euclid)},
        sparse_vectors={"text": edge.EdgeSparseVectorParams(full_scan_threshold=1)},
        # With the default thresholds, which are in kilobytes, short vectors are silently scanned.
        hnsw_config=edge.HnswIndexConfig(m=16, ef_construct=100, full_scan_threshold=10),
        optimizers=edge.EdgeOptimizersConfig(indexing_threshold=10, default_segment_number=1),
        wal_enabled=False,
    )


def _sparse_row(matrix: sparse.csr_array, row: int) -> edge.SparseVector:
    cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return edge.SparseVector(matrix.indices[cells].tolist(), matrix.data[cells].tolist())


def _filter(scope: Scope, source: int) -> edge.Filter | None:
    if scope == Scope.all:
        return None
    own: list[Any] = [edge.FieldCondition("source", match=edge.MatchValue(source))]
    return edge.Filter(must=own) if scope == Scope.within_source else edge.Filter(must_not=own)
