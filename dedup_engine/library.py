"""The whole matcher in one call, on a list of dicts."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dedup_engine.arrays import Ints
from dedup_engine.clustering import cluster
from dedup_engine.errors import EngineError
from dedup_engine.labels import Labels
from dedup_engine.pipeline import gather_evidence
from dedup_engine.progress import Progress, silent
from dedup_engine.schema import Kind, infer_kinds
from dedup_engine.settings import DEFAULT_THRESHOLD, Method, Settings
from dedup_engine.table import Table
from dedup_engine.training import self_train, train

Row = Mapping[str, Any]
_RESERVED = ("id", "source", "cluster_id")


@dataclass
class Result:
    """Rows are named by their place in the list that was given."""

    clusters: list[int]  # a cluster number for each row
    kinds: dict[str, Kind]
    flags: dict[str, list[int]]  # rows that were kept from merging, by reason

    @property
    def groups(self) -> list[list[int]]:
        """The rows of each cluster that has more than one."""
        members = defaultdict(list)
        for row, number in enumerate(self.clusters):
            members[number].append(row)
        return [rows for rows in members.values() if len(rows) > 1]


def dedupe(
    rows: Sequence[Row],
    *,
    labels: Iterable[tuple[int, int, bool]] = (),
    kinds: Mapping[str, Kind | str] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    method: Method | str = Method.average,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Group the rows that describe the same thing.

    The keys `id` and `source` are recognised in any letter case. A label is (row, row,
    whether they are the same): labels always bind, and train the model once both
    answers occur. `kinds` overrides inferred column kinds, and other keywords are those
    of `Settings`, such as `preset`, `scope` and `reference`.
    """
    table, order = make_table(rows)
    places = np.argsort(order)
    answers = _place_labels(labels, places)
    constraints = answers.constraints()
    all_kinds = infer_kinds(table.columns) | {
        column: Kind(kind) for column, kind in (kinds or {}).items()
    }
    with tempfile.TemporaryDirectory() as folder:
        evidence = gather_evidence(
            table,
            Settings(all_kinds, **settings),
            workspace=Path(folder),
            progress=progress,
        )
    both = answers.same.any() and not answers.same.all()
    model = (
        train(evidence, answers, progress) if both else self_train(evidence, progress)
    )
    scores = model.score(evidence, progress)
    progress("clustering", 0)
    options = {
        "threshold": threshold,
        "method": method,
        "constraints": constraints,
        **evidence.cluster_options(),
    }
    clusters = cluster(len(table), evidence.left, evidence.right, scores, **options)
    flags = {
        reason: sorted(order[place] for place in members)
        for reason, members in evidence.flags.items()
    }
    return Result(clusters[places].tolist(), all_kinds, flags)


def make_table(rows: Sequence[Row]) -> tuple[Table, list[int]]:
    """The rows as text, sorted by source, id and content; and which row each record
    came from.
    """
    texts = [{_header(key): _text(value) for key, value in row.items()} for row in rows]
    headers = sorted({header for row in texts for header in row} - set(_RESERVED))
    order = sorted(
        range(len(rows)),
        key=lambda row: [texts[row].get(h, "") for h in ("source", "id", *headers)],
    )
    columns = {
        header: [texts[row].get(header, "") for row in order]
        for header in ("id", "source", *headers)
    }
    return Table(columns.pop("id"), columns.pop("source"), columns), order


def _header(key: object) -> str:
    return str(key).lower() if str(key).lower() in _RESERVED else str(key)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "; ".join(map(_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode()


def _place_labels(labels: Iterable[tuple[int, int, bool]], places: Ints) -> Labels:
    first, second, same = np.array(list(labels), dtype=np.int64).reshape(-1, 3).T
    if unknown := [row for row in (*first, *second) if not 0 <= row < len(places)]:
        raise EngineError(
            f"A label names row {unknown[0]}, but there are {len(places)} rows."
        )
    answers = Labels(places[first], places[second], same.astype(bool))
    settled = answers.constraints()
    for left, right in zip(first[same == 0], second[same == 0], strict=True):
        if settled.verdict(places[left], places[right]):
            raise EngineError(
                f"Rows {left} and {right} are labelled different, but other labels "
                "make them the same."
            )
    return answers
