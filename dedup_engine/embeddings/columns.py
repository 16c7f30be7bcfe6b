"""Vectors carried to the pipeline in columns of the table, and the candidates and
features that they give.
"""

from base64 import b64decode, b64encode

import numpy as np

from dedup_engine.arrays import Floats, Ints, Pairs, in_blocks
from dedup_engine.features.feature import Feature, Measured
from dedup_engine.phrases import _
from dedup_engine.statistics.table import Statistics
from dedup_engine.table import Table

# These columns have no kind, so nothing else reads them.
TEXT, PHOTOS = "(text embedding)", "(photo embedding)"
_FEATURES = {
    TEXT: Feature(
        "text embedding",
        "",
        _("the texts mean much the same"),
        _("the texts differ in meaning"),
        1,
        0.8,
    ),
    PHOTOS: Feature(
        "photo embedding",
        "",
        _("the photos look alike"),
        _("the photos look different"),
        1,
        0.85,
    ),
}
NEIGHBOURS = 3
# The search compares every vector with every other. Beyond this many, embeddings only
# score what others find.
MOST_TO_SEARCH = 50_000
BLOCK = 512


def to_cell(vector: Floats) -> str:
    return b64encode(vector.astype("<f2").tobytes()).decode()


class Embeddings:
    """Adds nothing when the table has no such columns."""

    def __init__(self, table: Table, statistics: Statistics) -> None:
        self._vectors = {
            _FEATURES[name]: _read(table.columns[name], statistics / name)
            for name in _FEATURES
            if name in table.columns
        }

    def __bool__(self) -> bool:
        return bool(self._vectors)

    def neighbours(self, askers: Ints) -> Pairs:
        """Some of the records, each with its nearest."""
        found = [
            nearest(vectors, NEIGHBOURS, askers)[:2]
            for vectors in self._vectors.values()
        ]
        rows, others = np.concatenate(found, axis=1)
        return rows, others

    def compare(self, left: Ints, right: Ints) -> Measured:
        return {
            feature: _cosines(vectors, left, right)
            for feature, vectors in self._vectors.items()
        }


def nearest(
    vectors: Floats, limit: int, askers: Ints | None = None
) -> tuple[*Pairs, Floats]:
    """(row, neighbour, cosine) for the nearest others of every row, or of the askers.

    Rows of NaN take no part.
    """
    known = np.flatnonzero(np.isfinite(vectors[:, 0]))
    points, limit = vectors[known], min(limit, len(known) - 1)
    asking = (
        np.arange(len(known))
        if askers is None
        else np.flatnonzero(np.isin(known, askers))
    )
    if limit < 1 or len(known) > MOST_TO_SEARCH:
        return known[:0], known[:0], np.zeros(0, dtype=np.float32)

    def search(part: slice) -> tuple[Ints, Floats]:
        cosines = points[asking[part]] @ points.T
        cosines[np.arange(len(cosines)), asking[part]] = -2
        best = np.argpartition(cosines, -limit, axis=1)[:, -limit:].copy()
        return best, np.take_along_axis(cosines, best, axis=1)

    others, cosines = zip(
        *(found for _, found in in_blocks(search, len(asking), BLOCK)), strict=True
    )
    return (
        np.repeat(known[asking], limit),
        known[np.concatenate(others).ravel()],
        np.concatenate(cosines).ravel(),
    )


def _read(cells: list[str], statistics: Statistics) -> Floats:
    rows = [np.frombuffer(b64decode(cell), dtype="<f2") for cell in cells]
    unknown = np.full(statistics.chosen(lambda: max([1, *map(len, rows)])), np.nan)
    return np.array(
        [row if len(row) == len(unknown) else unknown for row in rows], dtype=np.float32
    ).reshape(-1, len(unknown))


def _cosines(vectors: Floats, left: Ints, right: Ints) -> Floats:
    # In slices, as gathering thousands of long vectors at once takes hundreds of
    # megabytes.
    parts = (
        slice(start, start + BLOCK) for start in range(0, max(len(left), 1), BLOCK)
    )
    return np.concatenate(
        [
            np.einsum("ij,ij->i", vectors[left[part]], vectors[right[part]])
            for part in parts
        ]
    )
