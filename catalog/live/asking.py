"""Asking the index's owner for records' best matches."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.datasets.columns import IMPORTED_CLUSTER_ID
from catalog.display.explanations import in_words
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.files.sheet import Sheet
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.models import Dataset, MatchRequest, Record
from catalog.models.datasets import ID, SOURCE
from catalog.records import erased
from dedup_engine.constraints import Constraints
from dedup_engine.mapping.cells import mapped

POLL_SECONDS = 0.004
VERDICTS = {True: "same", False: "different", None: None}


@dataclass
class Outcome:
    """`problem` says why there are no matches to give.

    A record that was stored is matched later all the same.
    """

    record: dict[str, Any] | None
    run: int | None = None
    threshold: float | None = None
    matches: list[dict[str, Any]] | None = None
    problem: str = ""


@dataclass(frozen=True)
class Question:
    """One record, under the dataset's column names."""

    values: dict[str, str]
    source: str
    key: str


def read(
    dataset: Dataset, sent: Sequence[Mapping[str, Any]], is_stored: bool
) -> tuple[list[Sheet], list[Question]]:
    """Also as the sheets that would store them. A record leaves alone the columns that
    it does not name, so only neighbours with the same fields share a sheet.
    """
    sheets, questions = [], list[Question]()
    for _fields, alike in groupby(map(dict, sent), key=set):
        records = list(alike)
        sheets.append(sheet := sheet_from_objects(records, dataset.kinds))
        if len(sheet.rows) < len(records):
            raise Refusal(_("The record has no values."))
        layout = Layout(dataset, sheet, Options(), guess=False)
        questions += [_question(layout, row) for row in sheet.rows]
    if not dataset.generation:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    if is_stored and not all(one.key for one in questions):
        raise Refusal(_("A record needs an id to be stored."))
    if is_stored and (
        gone := erased.among(dataset, ((one.source, one.key) for one in questions))
    ):
        message = _("Record “%(id)s” was erased, so it cannot be stored again.")
        raise Refusal(message % {"id": min(gone)[1]})
    return sheets, questions


def _question(layout: Layout, row: Sequence[str]) -> Question:
    dataset, source = layout.dataset, layout.source_of(row)
    cells, mapping = layout.cells_of(row), layout.mapping_of(source)
    unknown = [
        header
        for header in layout.headers
        for column in mapping[header]
        if column not in dataset.kinds
        and layout.kind_of[column] not in (ID, SOURCE)
        and not column.startswith(IMPORTED_CLUSTER_ID)
    ]
    names = {"names": ", ".join(dataset.kinds), "unknown": ", ".join(unknown)}
    if unknown:
        raise Refusal(
            _("The dataset has no such column: %(unknown)s. Its columns: %(names)s.")
            % names
        )
    values = {
        name: text
        for name, text in mapped(cells, mapping).items()
        if text and name in dataset.kinds
    }
    if not values:
        raise Refusal(
            _("The record fills none of the dataset’s columns: %(names)s.") % names
        )
    key = next((cells[header].strip() for header in layout.headers_of(ID, source)), "")
    return Question(values, source, key)


def match(
    dataset: Dataset, questions: Sequence[Question], is_stored: bool, most: int
) -> list[Outcome]:
    """If `is_stored`, whoever asks has stored them first."""
    named = dataset.records.filter(key__in=[one.key for one in questions if one.key])
    known = {(record.source, record.key): record for record in named}
    records = [known.get((one.source, one.key)) for one in questions]
    requests = MatchRequest.objects.bulk_create(
        MatchRequest(
            dataset=dataset,
            question={"record": record and record.pk, "most": most}
            | ({"change": record.changed} if is_stored and record else asdict(one)),
        )
        for one, record in zip(questions, records, strict=True)
    )
    answers = _wait([request.pk for request in requests])
    dataset.refresh_from_db()
    return [
        _outcome(dataset, record, is_stored, answer)
        for record, answer in zip(records, answers, strict=True)
    ]


def _wait(requests: list[int]) -> list[dict[str, Any]]:
    """For as long as answers keep coming."""
    asked = MatchRequest.objects.filter(pk__in=requests)
    unanswered, deadline = len(requests) + 1, 0.0
    try:
        while left := asked.filter(answer__isnull=True).count():
            if left < unanswered:
                unanswered = left
                deadline = time.monotonic() + settings.MATCH_WAIT_SECONDS
            if time.monotonic() >= deadline:
                break
            time.sleep(POLL_SECONDS)
        answers = dict(asked.values_list("pk", "answer"))
    finally:
        asked.delete()
    late = _(
        "The matcher did not answer in time. It may be building its index, waiting "
        "for a run, or not running."
    )
    return [answers.get(request) or {"error": late} for request in requests]


def _outcome(
    dataset: Dataset, record: Record | None, is_stored: bool, answer: dict[str, Any]
) -> Outcome:
    matches = answer.get("matches", [])
    ids = [other for other, _score, _reasons in matches] + (
        [record.pk] if record else []
    )
    live = Generation.live(dataset)
    clusters = live.ids_of(ids)
    masters = live.masters(clusters.values())
    found = Record.objects.in_bulk([*ids, *masters.values()])
    people = Constraints(settled.around(ids).values()) if record else Constraints()

    def named(pk: int) -> dict[str, Any]:
        return {
            "pk": pk,
            "id": found[pk].key,
            "source": found[pk].source,
            "cluster_id": clusters.get(pk),
            "master": found.get(masters.get(clusters.get(pk, 0), 0)),
        }

    stored = named(record.pk) if record and is_stored else None
    if "error" in answer:
        return Outcome(stored, problem=answer["error"])
    listed = [
        named(other)
        | {
            "score": score,
            "verdict": VERDICTS[people.verdict(record.pk, other) if record else None],
            "reasons_for": [
                in_words(reason) for reason in reasons if reason["supports"]
            ],
            "reasons_against": [
                in_words(reason) for reason in reasons if not reason["supports"]
            ],
        }
        for other, score, reasons in matches
        if other in clusters  # it may have been withdrawn since
    ]
    return Outcome(stored, answer["run"], answer["threshold"], listed)
