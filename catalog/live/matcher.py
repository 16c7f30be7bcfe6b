"""Matching changed records against a live run, with that run's statistics, model and threshold."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction

from catalog import decisions, explanations
from catalog.bulk import batches, id_lists, insert_rows
from catalog.enrichment import Inputs
from catalog.live import index
from catalog.live.known import Known, Point, Screened, as_points
from catalog.model_versions import model_folder
from catalog.models import Dataset, LivePair, LiveRecord, Run
from catalog.records import load_table
from catalog.regrouping import Generation
from catalog.signals import pairs_scored
from dedup_engine.arrays import Floats, Ints
from dedup_engine.links import Links
from dedup_engine.model import Model
from dedup_engine.photos.album import Album
from dedup_engine.points import Points
from dedup_engine.prepared import Judged, Prepared
from dedup_engine.progress import silent
from dedup_engine.rematching import rematch
from dedup_engine.rivals import LIKELY
from dedup_engine.table import Table
from dedup_engine.vectors import Vectors

BATCH = 200
# Stands for a record that is not stored.
UNSTORED = 2**31 - 1
# [record, score, reasons]
Match = tuple[int, float, list[dict[str, Any]]]


class Matcher:
    """Only the owner of the dataset's index may have one. After an error it must be closed and made anew."""

    def __init__(self, dataset: Dataset, run: Run) -> None:
        self.dataset, self.run = dataset, run
        run.dataset = dataset
        self._known, self._album = Known(run), Album.load(run.evidence_folder)
        self._model = Model.load(model_folder(run.model, run.evidence_folder))
        self.marker, self._index = index.marker_of(run), index.opened(run)
        self._cursor = dataset.matched_change, UNSTORED
        try:
            for ids in batches(self._known.changed):
                self._file({record: self._known.changed[record] for record in ids})
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._index.close()

    def step(self) -> None:
        """Match the next few changed records, and regroup the clusters that they touch."""
        known, upto, (change, record) = self._known, self.dataset.records_changed, self._cursor
        waiting = self.dataset.records.filter(changed__gte=change).exclude(changed=change, pk__lte=record)
        changes = list(waiting.order_by("changed", "pk").values_list("changed", "pk")[:BATCH])
        ids, table = load_table(self.dataset, [record for _change, record in changes])
        order = np.argsort(ids)
        ids, table = ids[order], table.take(order.tolist())
        known.pending.update(dict.fromkeys(record for _change, record in changes))
        try:
            prepared, vectors = self._read(ids, table)
            self._file(known.pending)
            old = known.stored_pairs(np.array(sorted(known.pending), dtype=np.int64))
            bereft = np.setdiff1d(old.take(old.chance >= min(LIKELY, self.run.threshold)).records, list(known.pending))
            links, judged = self._rematch(vectors, ids, bereft)
            is_last = len(changes) < BATCH
            self._cursor = (max(upto, change, *[c for c, _ in changes]), UNSTORED) if is_last else changes[-1]
            with transaction.atomic():
                if self.dataset.lock().generation == self.run.number:
                    self._save(
                        changes, dict(zip(ids.tolist(), prepared.records.apart.tolist(), strict=True)), links, judged
                    )
                    self._regroup(links, old)
                    self.dataset.matched_change = self._cursor[0] - (not is_last)
                    self.dataset.wanted_change = max(self.dataset.wanted_change, self._cursor[0])
                    self.dataset.save(update_fields=["matched_change", "wanted_change"])
            known.changed.update(known.pending)
        finally:
            known.clear_pending()

    def matches_of(self, record: int, most: int) -> list[Match]:
        """Of a stored record that has been matched."""
        links = self._known.stored_pairs(np.array([record]))
        best = _best(links, record, most)
        reasons = explanations.reasons_for(self.dataset, [(record, other) for _row, other in best])
        return [(other, float(links.chance[row]), reasons.get((record, other), [])) for row, other in best]

    def try_out(self, source: str, key: str, values: Mapping[str, str], record: int | None, most: int) -> list[Match]:
        """The matches that these values would have, as the new version of `record` or as a new one."""
        ids = np.array([record or UNSTORED])
        try:
            _prepared, vectors = self._read(
                ids, Table([key], [source], {name: [text] for name, text in values.items()})
            )
            links, judged = self._rematch(vectors, ids, ids[:0])
        finally:
            self._known.clear_pending()
        _pairs, explainer = explanations.explainer_of(self.run)
        return [
            (other, float(links.chance[row]), explanations.as_json(reasons))
            for row, other in _best(links, int(ids[0]), most)
            for reasons in [explainer.reasons_from(judged.values[row], int(judged.rulings[row]))]
        ]

    def _read(self, ids: Ints, table: Table) -> tuple[Prepared, Vectors]:
        """Parse records, and make them pending."""
        known, frozen = self._known, self._known.frozen
        inputs = Inputs(self.dataset, silent, frozen.conformed(table))
        inputs.settings, inputs.album = frozen.settings, self._album
        inputs.look_up()
        inputs.embed()
        prepared = frozen.prepare(inputs.table)
        vectors = prepared.vectors()
        points = Points.of(vectors)
        for row, (record, parsed) in enumerate(zip(ids.tolist(), frozen.packer.pack(prepared), strict=True)):
            own = points.dense[row], points.text.row(row), points.keys.row(row)
            known.pending[record] = Point(int(vectors.sources[row]), np.zeros(2, np.float32), *own)
            known.pending_parsed[record] = parsed
        return prepared, vectors

    def _file(self, points: Mapping[int, Point | None]) -> None:
        """Before any search, so that records which arrive together find each other."""
        if gone := [record for record, point in points.items() if point is None]:
            self._index.delete(gone)
        if present := {record: point for record, point in points.items() if point}:
            sources = np.array([point.source for point in present.values()])
            vectors = as_points(list(present.values())).stored(np.arange(len(present)), sources)
            self._index.upsert(vectors, np.array(list(present)))

    def _rematch(self, vectors: Vectors, ids: Ints, bereft: Ints) -> tuple[Links, Judged]:
        known = self._known
        found = rematch(known, known.frozen.reach, Screened(self._index, known), vectors, ids, bereft)
        for record, around in zip(ids.tolist(), found.surroundings, strict=True):
            if point := known.pending[record]:
                point.surroundings = around
        judged = found.judged or Judged.none(known.evidence.features)
        return replace(found.links, chance=self._scores(found.links, judged)), judged

    def _scores(self, links: Links, judged: Judged) -> Floats:
        pairs: dict[str, Any] = {
            "left": links.left,
            "right": links.right,
            "cheap": links.cheap,
            "kept": np.arange(len(links)),
        }
        return self._model.score(replace(self._known.evidence, **pairs, **vars(judged)))

    def _save(self, changes: list[tuple[int, int]], apart: dict[int, bool], links: Links, judged: Judged) -> None:
        run, known, records = self.run, self._known, [record for _change, record in changes]
        pairs = list(zip(links.left.tolist(), links.right.tolist(), strict=True))
        stored, replaced = LivePair.objects.filter(run=run).values_list("pk", "left_id", "right_id"), set(pairs)
        found = (row for ids in id_lists(set(links.left.tolist())) for row in stored.filter(left__in=ids))
        outdated = [pk for pk, left, right in found if (left, right) in replaced]
        outdated += [pk for end in ("left__in", "right__in") for pk, _left, _right in stored.filter(**{end: records})]
        for ids in id_lists(outdated):
            LivePair.objects.filter(pk__in=ids).delete()
        run.live_records.filter(record__in=records).delete()
        insert_rows(
            LiveRecord,
            ["run_id", "record_id", "changed", "source", "apart", "prepared", "point"],
            (
                (run.pk, record, change, point.source, apart[record], known.pending_parsed[record], point.to_bytes())
                if (point := known.pending[record])
                else (run.pk, record, change, 0, False, None, None)
                for change, record in changes
            ),
        )
        facts = zip(
            pairs, links.cheap.tolist(), links.chance.tolist(), judged.rulings.tolist(), judged.values, strict=True
        )
        insert_rows(
            LivePair,
            ["run_id", "left_id", "right_id", "cheap", "score", "ruling", "values"],
            ((run.pk, *pair, cheap, score, ruling, values.tobytes()) for pair, cheap, score, ruling, values in facts),
        )
        if self.dataset.streams:
            scored = [(*pair, score) for pair, score in zip(pairs, links.chance.tolist(), strict=True)]
            pairs_scored.send(Dataset, dataset=self.dataset, pairs=scored)

    def _regroup(self, new: Links, old: Links) -> None:
        edges = (links.take(links.chance >= np.float32(self.run.threshold)).records.tolist() for links in (new, old))
        weakened = new.take(new.chance >= LIKELY).records.tolist()
        decisions.regroup(Generation(self.dataset, self.run), list({*self._known.pending, *weakened}.union(*edges)))


def _best(links: Links, record: int, most: int) -> list[tuple[int, int]]:
    """The row and the other record of its best pairs."""
    rows = np.flatnonzero((links.left == record) | (links.right == record))
    rows = rows[np.argsort(-links.chance[rows], kind="stable")][:most]
    return list(zip(rows.tolist(), (links.left[rows] + links.right[rows] - record).tolist(), strict=True))
