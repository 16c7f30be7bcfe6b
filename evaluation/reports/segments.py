"""An audit's figures by source, by category and by cluster size, wherever enough
answers fell.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catalog import records
from catalog.runs.overview import SIZE_BANDS
from dedup_engine.schema import Kind
from dedup_engine.values.text import is_missing
from evaluation.audits import Snapshot
from evaluation.stats.breakdowns import precision_among, recall_among
from evaluation.stats.estimates import Figure
from evaluation.stats.frame import Ints

MOST_VALUES, MOST_COLUMNS = 8, 2


@dataclass(frozen=True)
class Segment:
    by: str  # "source", "size" or "category"
    column: str  # for a category
    value: str
    precision: Figure | None
    recall: Figure | None


def measured(snapshot: Snapshot) -> list[Segment]:
    """A pair belongs to the segment of each of its records."""
    pairs, sampled = snapshot.answers, snapshot.record_answers
    asked = np.r_[pairs.left, pairs.right, sampled.records]
    found = []
    for by, column, values in _divisions(snapshot, asked):
        counts = Counter(value for value in values if not is_missing(value))
        order = (
            sorted(counts, key=_first_number)
            if by == "size"
            else [one for one, _ in counts.most_common(MOST_VALUES)]
        )
        for value in order if len(set(values)) > 1 else ():
            left, right, among = np.split(
                np.array(values) == value, [len(pairs.left), 2 * len(pairs.left)]
            )
            precision = precision_among(snapshot.frame, pairs, left | right)
            if (recall := recall_among(sampled, among)) or precision:
                found.append(Segment(by, column, value, precision, recall))
    return found


def _divisions(snapshot: Snapshot, asked: Ints) -> Iterator[tuple[str, str, list[str]]]:
    ids = snapshot.pairs.positions.records[asked].tolist()
    versions = records.current_versions(ids)
    yield "source", "", [versions[record].record.source for record in ids]
    categories = [
        name
        for name, kind in snapshot.audit.dataset.kinds.items()
        if kind == Kind.category
    ]
    for name in categories[:MOST_COLUMNS]:
        yield (
            "category",
            name,
            [versions[record].values.get(name, "") for record in ids],
        )
    _, cluster, sizes = np.unique(
        snapshot.frame.clusters, return_inverse=True, return_counts=True
    )
    yield "size", "", [_band(size) for size in sizes[cluster[asked]].tolist()]


def _band(size: int) -> str:
    low, high = next(
        ((low, high) for low, high in SIZE_BANDS if low <= size <= (high or size)),
        (size, size),
    )
    return str(low) if low == high else f"{low}–{high}" if high else f"{low}+"


def _first_number(band: str) -> int:
    return int(band.rstrip("+").partition("–")[0])
