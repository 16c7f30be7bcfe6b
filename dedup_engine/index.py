"""Nearest-neighbour search: what an index must do, and the exact matrix product that small tables may use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from dedup_engine.arrays import Floats, Ints, Pairs, in_blocks
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope
from dedup_engine.vectors import Vectors

Channel = Literal["text", "dense"]
BLOCK = 256


@dataclass(frozen=True)
class Search:
    limit: int
    scope: Scope = Scope.all


class Index(Protocol):
    def add(self, vectors: Vectors, sources: Ints, progress: Progress) -> None:
        """Store every record as a point, numbered by its position."""

    def neighbours(self, channel: Channel, searches: Sequence[Search], progress: Progress) -> Pairs:
        """(record, neighbour) for each record's nearest others under each search; a pair may repeat."""

    def close(self) -> None: ...


class MatrixIndex:
    """Compares each query with every point. The work grows with the square of the count."""

    def add(self, vectors: Vectors, sources: Ints, progress: Progress) -> None:
        self._vectors, self._sources = vectors, sources.astype(np.int32)
        self._postings = vectors.text.T.tocsr()
        self._placed = np.flatnonzero(np.isfinite(vectors.dense).all(axis=1))
        self._points = vectors.dense[self._placed]
        self._squares = (self._points**2).sum(axis=1)

    def neighbours(self, channel: Channel, searches: Sequence[Search], progress: Progress) -> Pairs:
        search = self._search_text if channel == "text" else self._search_dense
        count = len(self._sources if channel == "text" else self._placed)
        owners, found = [], []
        for part, nearest in in_blocks(lambda part: search(part, searches), count, BLOCK):
            owners += [np.full(len(others), record, dtype=np.int32) for record, others in nearest]
            found += [others for _, others in nearest]
            progress("candidates", part.stop / max(count, 1))
        nothing = np.zeros(0, dtype=np.int32)
        return np.concatenate([nothing, *owners]), np.concatenate([nothing, *found])

    def close(self) -> None:
        """Nothing is held open."""

    def _search_text(self, part: slice, searches: Sequence[Search]) -> list[tuple[int, Ints]]:
        products = self._vectors.queries[part] @ self._postings
        rows = zip(range(part.start, part.stop), products.indptr, products.indptr[1:], strict=False)
        return [
            (record, self._nearest(record, products.indices[start:end], -products.data[start:end], search))
            for record, start, end in rows
            for search in searches
        ]

    def _search_dense(self, part: slice, searches: Sequence[Search]) -> list[tuple[int, Ints]]:
        distances = self._squares - 2 * self._points[part] @ self._points.T
        return [
            (record, self._nearest(record, self._placed, row, search))
            for record, row in zip(self._placed[part].tolist(), distances, strict=True)
            for search in searches
        ]

    def _nearest(self, record: int, others: Ints, distances: Floats, search: Search) -> Ints:
        if search.scope != Scope.all:
            allowed = (self._sources[others] == self._sources[record]) == (search.scope == Scope.within_source)
            others, distances = others[allowed], distances[allowed]
        if len(others) > search.limit + 1:
            near = distances <= np.partition(distances, search.limit)[search.limit]
            others, distances = others[near], distances[near]
        ranked = others[np.lexsort((others, distances))]
        return ranked[ranked != record][: search.limit]
