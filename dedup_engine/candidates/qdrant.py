"""What Qdrant's embedded engine and its server share: points that come and go, found by
any vector.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Ints
from dedup_engine.candidates.index import LEAST_FOR_KEYS, Channel, Found, Search
from dedup_engine.candidates.vectors import Queries, Vectors
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import Scope
from dedup_engine.statistics.tokens import row_sums

BATCH, BLOCK = 128, 5000
# Each optimising closes a segment of the embedded index. One large segment takes
# several times the memory.
BLOCKS_PER_SEGMENT = 20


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
    is_shared = True  # whether several processes can search it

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
    def _search(self, queries: list[Query]) -> list[list[tuple[int, float]]]: ...

    def upsert(self, vectors: Vectors, ids: Ints) -> None:
        for rows in _batches(len(ids)):
            points = []
            for row in rows:
                named: dict[Channel, Vector | None] = {
                    "text": _sparse_row(vectors.text, row),
                    "keys": _sparse_row(vectors.keys, row),
                    "dense": _dense_row(vectors, row),
                }
                present = {
                    channel: vector for channel, vector in named.items() if vector
                }
                points.append(Point(int(ids[row]), present, int(vectors.sources[row])))
            self._upsert(points)

    def fill(
        self,
        vectors_of: Callable[[Ints], Vectors],
        ids: Ints,
        progress: Progress = silent,
    ) -> None:
        """Add many records."""
        for number, start in enumerate(range(0, len(ids), BLOCK)):
            if number and number % BLOCKS_PER_SEGMENT == 0:
                self.optimise()
            progress("indexing", start / len(ids))
            self.upsert(vectors_of(some := ids[start : start + BLOCK]), some)
        self.optimise()

    def answers(self, vectors: Queries) -> bool:
        """Whether each of these stored records finds something.

        A damaged index may open, and then find nothing.
        """
        unowned, everything = np.full(len(vectors), -1), [Search(1)]
        has_point = np.isfinite(vectors.dense.sum(axis=1)) & bool(
            vectors.dense.shape[1]
        )
        expected: dict[Channel, Bools] = {
            "text": np.diff(vectors.queries.indptr) > 0,
            "keys": row_sums(vectors.keys, vectors.keys.data**2) >= 1,
            "dense": has_point,
        }
        return all(
            np.isin(
                np.flatnonzero(rows),
                self.neighbours(channel, everything, vectors, unowned).rows,
            ).all()
            for channel, rows in expected.items()
        )

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Queries, ids: Ints
    ) -> Found:
        matrix = vectors.queries if channel == "text" else vectors.keys
        found: list[tuple[int, int, float, int]] = []
        for rows in _batches(len(ids)):
            asked = [
                (
                    row,
                    Query(
                        channel,
                        vector,
                        search.limit + 1,
                        search.scope,
                        int(vectors.sources[row]),
                    ),
                )
                for row in rows
                if (
                    vector := _dense_row(vectors, row)
                    if channel == "dense"
                    else _sparse_row(matrix, row)
                )
                for search in searches
            ]
            for (row, query), answer in zip(
                asked, self._search([q for _, q in asked]) if asked else [], strict=True
            ):
                own, which = (
                    int(ids[row]),
                    searches.index(Search(query.limit - 1, query.scope)),
                )
                found += [
                    (row, other, score, which)
                    for other, score in answer
                    if other != own
                ][: query.limit - 1]
        table = np.array(found).reshape(-1, 4).T
        askers, others, asked_by = table[[0, 1, 3]].astype(np.int32)
        return Found(askers, others, table[2].astype(np.float32), asked_by)


def _batches(count: int) -> Iterator[range]:
    return (range(start, min(start + BATCH, count)) for start in range(0, count, BATCH))


def _sparse_row(matrix: scipy.sparse.csr_array, row: int) -> Sparse | None:
    start, end = matrix.indptr[row : row + 2]
    return (
        Sparse(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist())
        if end > start
        else None
    )


def _dense_row(vectors: Queries, row: int) -> list[float] | None:
    return (
        vectors.dense[row].tolist() if np.isfinite(vectors.dense[row]).all() else None
    )
