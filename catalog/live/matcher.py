"""Matching changed records against a live run, with that run's statistics, model and
threshold.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from catalog.bulk import batches, id_lists, insert_rows
from catalog.clusters import decisions
from catalog.clusters.generation import Generation
from catalog.display import explanations
from catalog.live.known import Known, Screened
from catalog.models import Dataset, LivePair, LiveRecord, Run
from catalog.records import load_table
from catalog.runs import index
from catalog.runs.enrichment import Inputs
from catalog.runs.model_versions import model_of
from catalog.streams import outbox
from dedup_engine.arrays import Ints
from dedup_engine.evidence import Judged
from dedup_engine.features.context import LIKELY
from dedup_engine.links import Links
from dedup_engine.photos.album import Album
from dedup_engine.pipeline import match
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import silent
from dedup_engine.rules import listed
from dedup_engine.table import Table

BATCH = 500
# An id that no record has, for one that is not stored; and one past every record's.
UNSTORED, LAST = 0, 2**31 - 1
# [record, score, reasons]
Match = tuple[int, float, list[dict[str, Any]]]


class LiveMatcher:
    """Only the owner of the dataset's index may have one.

    After an error it must be closed and made anew.
    """

    def __init__(self, dataset: Dataset, run: Run) -> None:
        self.dataset, self.run = dataset, run
        run.dataset = dataset
        self._known, self._album = Known(run), Album.load(run.evidence_folder)
        self._model = model_of(run.model)
        self.marker, self._index = (
            index.marker_of(run),
            index.opened(run, self._known.store),
        )
        self._known.matcher.index = Screened(self._index, self._known.store)
        self._cursor = dataset.matched_change, LAST
        try:
            for ids in batches(run.live_records.values_list("record_id", flat=True)):
                self._take_in(list(ids))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._index.close()

    def step(self) -> None:
        """Match the next few changed records, and regroup the clusters they touch."""
        upto, (change, record) = self.dataset.records_changed, self._cursor
        waiting = self.dataset.records.filter(changed__gte=change).exclude(
            changed=change, pk__lte=record
        )
        changes = list(
            waiting.order_by("changed", "pk").values_list("changed", "pk")[: BATCH + 1]
        )
        changes, is_last = changes[:BATCH], len(changes) <= BATCH
        changed = np.array(
            sorted(record for _change, record in changes), dtype=np.int64
        )
        ids, prepared = self._take_in(changed.tolist())
        old = self._known.pairs(changed)
        former = np.setdiff1d(
            old.take(old.score >= min(LIKELY, self.run.threshold)).records, changed
        )
        links, judged = self._match(ids, changed, former)
        self._cursor = (
            (max(upto, change, *[c for c, _ in changes]), LAST)
            if is_last
            else changes[-1]
        )
        with transaction.atomic():
            # If a run went live meanwhile, this work is dropped, and the owner opens
            # the new run.
            if self.dataset.lock().generation == self.run.number:
                own = zip(
                    prepared.records.sources.tolist(),
                    prepared.records.apart.tolist(),
                    map(json.dumps, prepared.marks.tolist()),
                    strict=True,
                )
                self._save(
                    changes, dict(zip(ids.tolist(), own, strict=True)), links, judged
                )
                self._regroup(changed, links, old)
                import_string(settings.AFTER_MATCHING)(self.dataset, changed.tolist())
                self.dataset.matched_change = self._cursor[0] - (not is_last)
                self.dataset.wanted_change = max(
                    self.dataset.wanted_change, self._cursor[0]
                )
                self.dataset.save(update_fields=["matched_change", "wanted_change"])

    def matches_of(self, record: int, most: int) -> list[Match]:
        """Of a stored record that has been matched."""
        links = self._known.pairs(np.array([record]))
        best = _best(links, record, most)
        reasons = explanations.reasons_for(
            self.dataset, [(record, other) for _row, other in best]
        )
        return [
            (other, float(links.score[row]), reasons.get((record, other), []))
            for row, other in best
        ]

    def try_out(
        self,
        source: str,
        key: str,
        values: Mapping[str, str],
        record: int | None,
        most: int,
    ) -> list[Match]:
        """The matches that these values would have, as the new version of `record` or
        as a new one.
        """
        ids = np.array([record or UNSTORED])
        prepared = self._read(
            Table([key], [source], {name: [text] for name, text in values.items()})
        )
        prepared.vectorise()
        with self._known.trying(ids, prepared):
            links, judged = self._match(ids, ids, ids[:0])
        _pairs, explainer = explanations.explainer_of(self.run)
        return [
            (other, float(links.score[row]), explanations.as_json(reasons))
            for row, other in _best(links, int(ids[0]), most)
            for reasons in [
                explainer.reasons_from(judged.values[row], int(judged.rulings[row]))
            ]
        ]

    def _read(self, table: Table) -> Prepared:
        fitted = self._known.matcher.fitted
        inputs = Inputs(
            self.dataset, silent, (np.zeros(0, np.int64), fitted.conformed(table))
        )
        inputs.settings, inputs.album = fitted.settings, self._album
        inputs.look_up()
        inputs.embed()
        return fitted.prepare(inputs.table)

    def _take_in(self, changed: list[int]) -> tuple[Ints, Prepared]:
        """Store and index records as they are now: before any search, so that those
        which arrive together meet.
        """
        ids, table = load_table(self.dataset, changed)
        order = np.argsort(ids)
        ids, prepared = ids[order], self._read(table.take(order.tolist()))
        vectors = prepared.vectorise()
        self._known.replace(np.array(changed, dtype=np.int64), ids, prepared)
        if gone := np.setdiff1d(changed, ids).tolist():
            self._index.delete(gone)
        self._index.upsert(vectors, ids)
        return ids, prepared

    def _match(self, ids: Ints, changed: Ints, former: Ints) -> tuple[Links, Judged]:
        known = self._known
        found = match(
            ids, known.matcher, lambda records: known.pairs(records, changed), former
        )
        judged = found.judged.take(slice(None))
        scores = self._model.score_judged(judged, found.links.similarity)
        return replace(found.links, score=scores), judged

    def _save(
        self,
        changes: list[tuple[int, int]],
        own: dict[int, tuple[int, bool, str]],
        links: Links,
        judged: Judged,
    ) -> None:
        """`own` has each present record's source, if it is on the master list, and its
        marks."""
        run, records = self.run, [record for _change, record in changes]
        pairs = list(zip(links.left.tolist(), links.right.tolist(), strict=True))
        stored, replaced = (
            LivePair.objects.filter(run=run).values_list("pk", "left_id", "right_id"),
            set(pairs),
        )
        found = (
            row
            for ids in id_lists(set(links.left.tolist()))
            for row in stored.filter(left__in=ids)
        )
        outdated = [pk for pk, left, right in found if (left, right) in replaced]
        outdated += [
            pk
            for end in ("left__in", "right__in")
            for pk, _left, _right in stored.filter(**{end: records})
        ]
        for ids in id_lists(outdated):
            LivePair.objects.filter(pk__in=ids).delete()
        run.live_records.filter(record__in=records).delete()
        unknown = (
            0,
            False,
            json.dumps([-1] * len(listed(self._known.matcher.fitted.settings.rules))),
        )
        insert_rows(
            LiveRecord,
            ["run_id", "record_id", "changed", "source", "apart", "marks"],
            (
                (run.pk, record, change, *own.get(record, unknown))
                for change, record in changes
            ),
        )
        figures = (
            array.tolist()
            for array in (links.score, links.alone, links.similarity, judged.rulings)
        )
        facts = zip(pairs, *figures, judged.values[:], strict=True)
        insert_rows(
            LivePair,
            [
                "run_id",
                "left_id",
                "right_id",
                "score",
                "alone",
                "similarity",
                "ruling",
                "values",
            ],
            (
                (run.pk, *pair, *numbers, values.tobytes())
                for pair, *numbers, values in facts
            ),
        )
        if self.dataset.streams:
            scored = [
                (*pair, score)
                for pair, score in zip(pairs, links.score.tolist(), strict=True)
            ]
            outbox.add_scores(self.dataset, scored)

    def _regroup(self, changed: Ints, new: Links, old: Links) -> None:
        edges = (
            links.take(links.score >= np.float32(self.run.threshold)).records.tolist()
            for links in (new, old)
        )
        weakened = new.take(np.maximum(new.score, new.alone) >= LIKELY).records.tolist()
        decisions.regroup(
            Generation(self.dataset, self.run),
            list({*changed.tolist(), *weakened}.union(*edges)),
        )


def _best(links: Links, record: int, most: int) -> list[tuple[int, int]]:
    """The row and the other record of its best pairs."""
    rows = np.flatnonzero((links.left == record) | (links.right == record))
    rows = rows[np.argsort(-links.score[rows], kind="stable")][:most]
    return list(
        zip(
            rows.tolist(),
            (links.left[rows] + links.right[rows] - record).tolist(),
            strict=True,
        )
    )
