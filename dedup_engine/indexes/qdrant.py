"""What Qdrant's embedded engine and its server share: points that come and go, found by any vector."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Ints, Pairs
from dedup_engine.indexes.base import LEAST_FOR_KEYS, Channel, Search
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import Scope
from dedup_engine.vectors import Vectors

BATCH = 128


class Sparse(NamedTuple):
    indices: list[int]
    values: list[float]


Vector = Sparse | list[float]


@dataclass
class Point:
    id: int
    vectors: dict[Channel, Vector]
    source: int


@dataclass
class Query:
    channel: Channel
    vector: Vector
    limit: int
    scope: Scope
    source: int

    @property
    def least_score(self) -> float | None:
        return LEAST_FOR_KEYS if self.channel == "keys" else None


class QdrantIndex(ABC):
    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def create(self, dimensions: int) -> None:
        """Start empty, in place of whatever was there."""

    @abstractmethod
    def optimise(self) -> None:
        """After many points have been added."""

    @abstractmethod
    def delete(self, ids: Sequence[int]) -> None: ...

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def drop(self) -> None: ...

    @abstractmethod
    def _upsert(self, points: list[Point]) -> None: ...

    @abstractmethod
    def _search(self, queries: list[Query]) -> list[list[int]]: ...

    def upsert(self, vectors: Vectors, ids: Ints, progress: Progress = silent) -> None:
        for rows in _batches(len(ids), progress):
            points = []
            for row in rows:
                named: dict[Channel, Vector | None] = {
                    "text": _sparse_row(vectors.text, row),
                    "keys": _sparse_row(vectors.keys, row),
                    "dense": _dense_row(vectors, row),
                }
                present = {channel: vector for channel, vector in named.items() if vector}
                points.append(Point(int(ids[row]), present, int(vectors.sources[row])))
            self._upsert(points)

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Vectors, ids: Ints, progress: Progress
    ) -> Pairs:
        matrix = vectors.queries if channel == "text" else vectors.keys
        askers: list[int] = []
        found: list[int] = []
        for rows in _batches(len(ids), progress):
            asked = [
                (row, Query(channel, vector, search.limit + 1, search.scope, int(vectors.sources[row])))
                for row in rows
                if (vector := _dense_row(vectors, row) if channel == "dense" else _sparse_row(matrix, row))
                for search in searches
            ]
            for (row, query), answer in zip(asked, self._search([q for _, q in asked]) if asked else [], strict=True):
                own = int(ids[row])
                others = [other for other in answer if other != own][: query.limit - 1]
                askers += [row] * len(others)
                found += others
        return np.array(askers, dtype=np.int64), np.array(found, dtype=np.int64)


def _batches(count: int, progress: Progress) -> Iterator[range]:
    for start in range(0, count, BATCH):
        progress("candidates", start / count)
        yield range(start, min(start + BATCH, count))


def _sparse_row(matrix: sparse.csr_array, row: int) -> Sparse | None:
    start, end = matrix.indptr[row : row + 2]
    return Sparse(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist()) if end > start else None


def _dense_row(vectors: Vectors, row: int) -> list[float] | None:
    return vectors.dense[row].tolist() if np.isfinite(vectors.dense[row]).all() else None
