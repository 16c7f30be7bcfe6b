"""The index on Qdrant Edge, Qdrant's embedded engine.

A folder opens in one process at a time.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from dedup_engine.candidates.qdrant import Point, QdrantIndex, Query, Sparse, Vector
from dedup_engine.errors import IndexUnavailable
from dedup_engine.settings import Scope

# Optimising holds the GIL, and takes time and memory by the segment. So it leaves this
# many unmerged.
MOST_SEGMENTS = 16


class EmbeddedIndex(QdrantIndex):
    is_shared = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opened: edge.EdgeShard | None = None

    def exists(self) -> bool:
        """One that is empty or does not open, as after being half deleted, counts as
        missing.
        """
        try:
            return self._folder.is_dir() and self.count() > 0
        except IndexUnavailable:
            return False

    def create(self, dimensions: int) -> None:
        self.drop()
        self._folder.mkdir(parents=True)
        with self._failing_clearly():
            self._opened = edge.EdgeShard.create(
                str(self._folder), _configuration(dimensions)
            )
        self._update(
            edge.UpdateOperation.create_field_index(
                "source", edge.PayloadSchemaType.Integer
            )
        )

    def optimise(self) -> None:
        with self._failing_clearly():
            self._shard.optimize()
            self._shard.flush()

    def delete(self, ids: Sequence[int]) -> None:
        self._update(edge.UpdateOperation.delete_points(list(ids)))

    def count(self) -> int:
        with self._failing_clearly():
            return self._shard.count(edge.CountRequest(exact=True))

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            with self._failing_clearly():
                opened.close()

    def drop(self) -> None:
        self._opened = None
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _shard(self) -> edge.EdgeShard:
        self._opened = self._opened or edge.EdgeShard.load(str(self._folder))
        return self._opened

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the library has no class of its own for them
            raise IndexUnavailable(
                f"The index in {self._folder} cannot be used: {error}"
            ) from error

    def _update(self, operation: edge.UpdateOperation) -> None:
        with self._failing_clearly():
            self._shard.update(operation)

    def _upsert(self, points: list[Point]) -> None:
        made = [
            edge.Point(
                point.id,
                {name: _vector(v) for name, v in point.vectors.items()},
                {"source": point.source},
            )
            for point in points
        ]
        self._update(edge.UpdateOperation.upsert_points(made))

    def _search(self, queries: list[Query]) -> list[list[tuple[int, float]]]:
        requests = [
            edge.QueryRequest(
                query.limit,
                query=edge.Query.Nearest(_vector(query.vector), using=query.channel),
                filter=_filter(query),
                score_threshold=query.least_score,
            )
            for query in queries
        ]
        with self._failing_clearly():
            answers: list[list[Any]] = self._shard.query_batch(
                edge.QueryBatchRequest(requests)
            )
        return [[(point.id, point.score) for point in answer] for answer in answers]


def _configuration(dimensions: int) -> edge.EdgeConfig:
    return edge.EdgeConfig(
        vectors={
            "dense": edge.EdgeVectorParams(max(dimensions, 1), edge.Distance.Euclid)
        },
        sparse_vectors={
            name: edge.EdgeSparseVectorParams(full_scan_threshold=1)
            for name in ("text", "keys")
        },
        # With the default thresholds, which are in kilobytes, short vectors are
        # silently scanned.
        hnsw_config=edge.HnswIndexConfig(m=16, ef_construct=64, full_scan_threshold=10),
        optimizers=edge.EdgeOptimizersConfig(
            indexing_threshold=10, default_segment_number=MOST_SEGMENTS
        ),
    )


def _vector(vector: Vector) -> Any:
    return edge.SparseVector(*vector) if isinstance(vector, Sparse) else vector


def _filter(query: Query) -> edge.Filter | None:
    if query.scope == Scope.all:
        return None
    own: list[Any] = [
        edge.FieldCondition("source", match=edge.MatchValue(query.source))
    ]
    return (
        edge.Filter(must=own)
        if query.scope == Scope.within_source
        else edge.Filter(must_not=own)
    )
