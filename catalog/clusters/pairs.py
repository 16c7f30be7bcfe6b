"""A run's scored pairs, which live in files, and the clusters that they give."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catalog.clusters.positions import ABSENT, Positions
from catalog.models import Run
from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import adopted, cluster
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from dedup_engine.links import Links
from dedup_engine.settings import Method

RECORDS_FILE, SCORES_FILE, ADOPTED_FILE = "records.npy", "scores.npy", "adopted.npy"
LEAST_NEAR_SCORE = 0.02


@dataclass(frozen=True)
class ScoredPairs:
    """Candidate pairs as positions, sorted by (left, right)."""

    positions: Positions
    left: Ints
    right: Ints
    scores: Floats
    # What the settings tell clustering. An array among them has a value for each
    # position.
    options: dict[str, Any]

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls._opened(run.pk, run.evidence_folder, run.folder)

    @classmethod
    @lru_cache(maxsize=4)
    def _opened(cls, _run: int, evidence_folder: Path, folder: Path) -> Self:
        """A saved run's files never change, and every answer reads them."""
        return cls.load(evidence_folder, np.load(folder / SCORES_FILE, mmap_mode="r"))

    @classmethod
    def load(cls, evidence_folder: Path, scores: Floats) -> Self:
        evidence = Evidence.load(evidence_folder)
        positions = Positions(np.load(evidence_folder / RECORDS_FILE))
        return cls(
            positions, evidence.left, evidence.right, scores, evidence.cluster_options()
        )

    @classmethod
    def none(cls) -> Self:
        nothing = np.empty(0, np.int32)
        return cls(Positions([]), nothing, nothing, np.empty(0, np.float32), {})

    @cached_property
    def near(self) -> Links:
        """The pairs that come anywhere near merging."""
        rows = np.flatnonzero(self.scores >= LEAST_NEAR_SCORE)
        return Links.scored(self.left[rows], self.right[rows], self.scores[rows])

    def rescored(self, scores: Floats) -> Self:
        return replace(self, scores=scores)

    def among(self, records: ArrayLike) -> "ScoredPairs":
        """The pairs between some records, without reading the rest.

        A record that the run never saw has none.
        """
        wanted = np.asarray(records, dtype=np.int64)
        found = self.positions.of(wanted)
        seen, unseen = (
            np.sort(found[found != ABSENT]).astype(self.left.dtype),
            np.sort(wanted[found == ABSENT]),
        )
        starts, ends = (
            np.searchsorted(self.left, seen),
            np.searchsorted(self.left, seen, side="right"),
        )
        rows = np.concatenate([np.empty(0, np.int64), *map(np.arange, starts, ends)])
        rows = rows[np.isin(self.right[rows], seen)]
        return ScoredPairs(
            Positions(np.concatenate([self.positions.records[seen], unseen])),
            np.searchsorted(seen, self.left[rows]).astype(np.int32),
            np.searchsorted(seen, self.right[rows]).astype(np.int32),
            np.asarray(self.scores[rows]),
            {
                name: _padded(option[seen], len(unseen), -1 if name == "marks" else 0)
                if isinstance(option, np.ndarray)
                else option
                for name, option in self.options.items()
            },
        )

    def index(self, first: int, second: int) -> int | None:
        """Where the pair of two records, by database id, is among the candidates."""
        low, high = np.sort(self.positions.of([first, second])).astype(self.left.dtype)
        start, end = (
            np.searchsorted(self.left, low),
            np.searchsorted(self.left, low, side="right"),
        )
        matches = np.flatnonzero(self.right[start:end] == high)
        return int(start + matches[0]) if len(matches) else None

    def records_of(self, rows: ArrayLike) -> list[tuple[int, int]]:
        """Some pairs as database ids."""
        at, records = np.asarray(rows, dtype=np.int64), self.positions.records
        return list(
            zip(
                records[self.left[at]].tolist(),
                records[self.right[at]].tolist(),
                strict=True,
            )
        )

    def scored(self, rows: ArrayLike) -> list[tuple[int, int, float]]:
        """Likewise, each with its score."""
        scores = self.scores[np.asarray(rows, dtype=np.int64)].tolist()
        return [
            (*pair, score)
            for pair, score in zip(self.records_of(rows), scores, strict=True)
        ]

    def clusters(
        self, method: str, threshold: float, constraints: Constraints
    ) -> NDArray[np.int64]:
        """A cluster label for each position."""
        labels = cluster(
            len(self.positions),
            self.left,
            self.right,
            self.scores,
            threshold=threshold,
            method=Method(method),
            constraints=constraints,
            **self.options,
        )
        return np.asarray(labels, dtype=np.int64)

    def corrected(
        self, given: Ints, threshold: float, constraints: Constraints
    ) -> NDArray[np.int64]:
        """Likewise, from another tool's labels."""
        labels = adopted.corrected(
            given, self.left, self.right, self.scores, threshold, constraints
        )
        return np.asarray(labels, dtype=np.int64)


def _padded(rows: NDArray[Any], count: int, value: int) -> NDArray[Any]:
    return np.concatenate([rows, np.full((count, *rows.shape[1:]), value, rows.dtype)])
