"""What a match found, as lists and as frames."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.crosswalks import linked_pairs
from dedup_engine.evidence import Evidence
from dedup_engine.explain import Explainer
from dedup_engine.library.tables import Rows, frame_like
from dedup_engine.schema import Kind
from dedup_engine.table import Table

LEAST_SCORE = 0.02


@dataclass
class Scored:
    """By record, but for `order`, which gives each record's row."""

    table: Table
    order: Ints
    evidence: Evidence
    scores: Floats
    like: Rows


@dataclass
class Result:
    """Rows are named by their place in what was given, the right table's after the
    left's.

    The frames are of the library whose table was given, or else Arrow's.
    """

    clusters: list[int]  # a cluster number for each row
    kinds: dict[str, Kind]
    flags: dict[str, list[int]]  # rows that were kept from merging, by reason
    # The columns that headers were taken for.
    mapping: dict[str, list[str]] = field(default_factory=dict)
    _scored: Scored = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

    @property
    def groups(self) -> list[list[int]]:
        """The rows of each cluster that has more than one."""
        members = defaultdict(list)
        for row, number in enumerate(self.clusters):
            members[number].append(row)
        return [rows for rows in members.values() if len(rows) > 1]

    @property
    def records(self) -> Any:
        """Each row's `row`, `source`, `id` and `cluster_id`."""
        clusters = np.array(self.clusters, dtype=np.int64)
        named = self._named("", self._places)
        return frame_like(self._scored.like, named | {"cluster_id": clusters})

    @property
    def pairs(self) -> Any:
        """The pairs that come anywhere near merging, the best first."""
        evidence, near = self._scored.evidence, self._near
        clusters = np.array(self.clusters, dtype=np.int64)[self._scored.order]
        left, right = evidence.left[near], evidence.right[near]
        merged = clusters[left] == clusters[right]
        return self._frame(left, right, score=self._scored.scores[near], merged=merged)

    @property
    def crosswalk(self) -> Any:
        """Each two records of one cluster and, where there are several, of two sources.

        A pair that was merged through others may have no score.
        """
        scored, found = self._scored, list[Ints]()
        sources = scored.evidence.sources
        across = bool(sources.any())
        for rows in self.groups:
            members = self._places[rows]
            pairs = linked_pairs(sources[members].tolist(), across)
            found += [members[[*pair]] for pair in pairs]
        left, right = np.array(found, dtype=np.int64).reshape(-1, 2).T
        scores = np.r_[scored.scores, np.nan][scored.evidence.find(left, right)]
        return self._frame(left, right, score=scores)

    @property
    def explanations(self) -> Any:
        """For each of `pairs`, a row for each `reason`. A positive `weight` speaks for
        "same".
        """
        evidence = self._scored.evidence
        explainer = Explainer(evidence, self._scored.scores)
        found = [
            (at, one) for at in self._near.tolist() for one in explainer.reasons(at)
        ]
        pairs = np.array([at for at, _reason in found], dtype=np.int64)
        return self._frame(
            evidence.left[pairs],
            evidence.right[pairs],
            column=[reason.column for _at, reason in found],
            reason=[reason.text for _at, reason in found],
            weight=np.array([reason.weight for _at, reason in found]),
        )

    @cached_property
    def _places(self) -> Ints:
        return np.argsort(self._scored.order)

    @cached_property
    def _near(self) -> Ints:
        scores = self._scored.scores
        near = np.flatnonzero(scores >= LEAST_SCORE)
        return near[np.argsort(-scores[near], kind="stable")]

    def _frame(self, left: Ints, right: Ints, **more: Any) -> Any:
        """The earlier row is on the left."""
        order = self._scored.order
        left, right = np.where(order[left] < order[right], (left, right), (right, left))
        named = self._named("left_", left) | self._named("right_", right)
        return frame_like(self._scored.like, named | more)

    def _named(self, prefix: str, records: Ints) -> dict[str, Any]:
        table = self._scored.table
        return {
            f"{prefix}row": self._scored.order[records],
            f"{prefix}source": [table.sources[at] for at in records],
            f"{prefix}id": [table.ids[at] for at in records],
        }
