"""The whole matcher in one call, on lists of dicts or data frames."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dedup_engine.arrays import Ints
from dedup_engine.clustering import cluster
from dedup_engine.errors import EngineError
from dedup_engine.labels import Labels
from dedup_engine.library.result import Result, Scored
from dedup_engine.library.tables import (
    Rows,
    as_frame,
    columns_of,
    make_table,
    table_of,
    text_rows,
)
from dedup_engine.mapping import find_mapping
from dedup_engine.mapping.cells import mapped
from dedup_engine.mapping.identity import id_header, same_name
from dedup_engine.model import Model
from dedup_engine.pipeline import gather_evidence
from dedup_engine.progress import Progress, silent
from dedup_engine.schema import Kind, infer_kinds
from dedup_engine.settings import DEFAULT_THRESHOLD, Method, Scope, Settings
from dedup_engine.setups import Setup
from dedup_engine.training import train

__all__ = ["Result", "dedupe", "link", "make_table"]

_SETTINGS = [one.name for one in fields(Settings)]


def dedupe(
    rows: Rows,
    *,
    labels: Iterable[tuple[int, int, bool]] = (),
    kinds: Mapping[str, Kind | str] | None = None,
    threshold: float | None = None,
    method: Method | str | None = None,
    setup: str | PathLike[str] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Group the rows that describe the same thing.

    The keys `id` and `source` are recognised in any letter case. A label is (row, row,
    whether they are the same): labels always bind, and train the model once both
    answers occur. `kinds` overrides inferred column kinds, `setup` is a file that a
    dataset exported, and other keywords are those of `Settings`, such as `preset`,
    `scope`, `reference` and `rules`.
    """
    given = settings | {"kinds": kinds, "threshold": threshold, "method": method}
    return _match([rows], {}, labels, setup, progress, given)


def link(
    left: Rows,
    right: Rows,
    *,
    mapping: Mapping[str, str | Sequence[str]] | None = None,
    one_to_one: bool = False,
    labels: Iterable[tuple[int, int, bool]] = (),
    setup: str | PathLike[str] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Find the rows of `right` that describe the same thing as rows of `left`.

    Their columns are lined up by headers and values, unless `mapping` gives the left
    columns for a right header. The sources are "left" and "right", and a label is (left
    row, right row, whether they are the same). Other keywords are those of `dedupe`.
    """
    scope = Scope.one_to_one if one_to_one else Scope.across_sources
    stated = {
        header: [columns] if isinstance(columns, str) else list(columns)
        for header, columns in (mapping or {}).items()
    }
    return _match(
        [left, right], stated, labels, setup, progress, {"scope": scope} | settings
    )


def _match(
    tables: list[Rows],
    stated: dict[str, list[str]],
    labels: Iterable[tuple[int, int, bool]],
    setup: str | PathLike[str] | None,
    progress: Progress,
    given: dict[str, Any],
) -> Result:
    if unknown := sorted(given.keys() - {*_SETTINGS, "threshold", "method"}):
        raise EngineError(f"There is no setting “{unknown[0]}”.")
    stored = Setup.from_json(Path(setup).read_bytes()) if setup else Setup({})
    chosen = {name: value for name, value in stored.settings.items() if value != ""}
    chosen |= {name: value for name, value in given.items() if value is not None}
    known = {
        column: Kind(kind)
        for column, kind in stored.settings.get("columns", ())
        if kind not in ("id", "source")
    }
    tables = [
        rows if (one := as_frame(rows)) is None else one.to_native() for rows in tables
    ]
    compared = {
        *known,
        *chosen.get("kinds", ()),
        *chain(*chosen.get("rules", {}).values()),
    }
    parts, mapping = _lined_up(
        list(map(text_rows, tables)), list(known), stated, compared
    )
    table, order = table_of([row for part in parts for row in part])
    table.columns |= {name: [""] * len(table) for name in known.keys() - table.columns}
    places, offset = np.argsort(order), len(parts[0]) * (len(parts) - 1)
    answers = _place_labels([(a, b + offset, same) for a, b, same in labels], places)
    overrides = {column: Kind(kind) for column, kind in chosen.get("kinds", {}).items()}
    if unknown := sorted(overrides.keys() - table.columns.keys()):
        raise EngineError(f"`kinds` names “{unknown[0]}”, but there is no such column.")
    chosen["kinds"] = infer_kinds(table.columns) | known | overrides
    settings = Settings(**{name: chosen[name] for name in _SETTINGS if name in chosen})
    with tempfile.TemporaryDirectory() as folder:
        evidence = gather_evidence(
            table, settings, workspace=Path(folder), progress=progress
        )
    if answers.same.any() and not answers.same.all():
        model = train(evidence, answers, progress)
    else:
        model = stored.model or Model()
    if not model.fits(evidence):
        raise EngineError(
            "The setup's model reads features that these rows do not give."
        )
    scores = model.score(evidence, progress)
    progress("clustering", 0)
    clusters = cluster(
        len(table),
        evidence.left,
        evidence.right,
        scores,
        threshold=chosen.get("threshold", DEFAULT_THRESHOLD),
        method=chosen.get("method", Method.average),
        constraints=answers.constraints(),
        **evidence.cluster_options(),
    )
    flags = {
        reason: sorted(order[place] for place in members)
        for reason, members in evidence.flags.items()
    }
    scored = Scored(table, np.array(order, np.int64), evidence, scores, tables[0])
    return Result(clusters[places].tolist(), chosen["kinds"], flags, mapping, scored)


def _lined_up(
    parts: list[list[dict[str, str]]],
    known: list[str],
    stated: dict[str, list[str]],
    compared: set[str],
) -> tuple[list[list[dict[str, str]]], dict[str, list[str]]]:
    """Each table under the columns of a setup and of the table before it.

    None of the `compared` columns is taken for an id.
    """
    before: dict[str, list[str]] = {name: [] for name in known}
    done, found = list[list[dict[str, str]]](), dict[str, list[str]]()
    for side, rows in zip(("left", "right"), parts, strict=False):
        cells = columns_of(rows)
        mapping = dict(stated) if side == "right" else {}
        for header, columns in mapping.items():
            if unknown := ({header} - cells.keys()) | ({*columns} - {*before, "id"}):
                raise EngineError(
                    f"`mapping` names “{min(unknown)}”, which is no column."
                )
        has_id = any("id" in row for row in rows) or ["id"] in mapping.values()
        if (
            not has_id
            and (name := id_header(cells))
            and name not in {*mapping, *compared}
        ):
            mapping[name] = ["id"]
        for header in cells:
            if header not in mapping and (column := same_name(header, before)):
                mapping[header] = [column]
        mapping |= find_mapping(cells, before, mapping)
        rows = [mapped(row, mapping) for row in rows]
        found |= {one: to for one, to in mapping.items() if to != [one]}
        cells = columns_of(rows)
        if (
            side == "right"
            and rows
            and done[0]
            and not any(
                any(cells[name]) and any(before.get(name, ())) for name in cells
            )
        ):
            raise EngineError(
                "The tables share no comparable column: the left has "
                f"{', '.join(before)}, and the right {', '.join(cells)}. Say which "
                "belong together in `mapping`."
            )
        before = {name: [""] * len(rows) for name in before} | cells
        done.append(
            [row | {"source": side} for row in rows] if len(parts) > 1 else rows
        )
    return done, found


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
