"""Asking the index's owner for one record's best matches."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.display.explanations import in_words
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.files.sheet import Sheet
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.models import Dataset, MatchRequest, Record
from catalog.models.datasets import ID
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
    """One record as it was sent, and under the dataset's column names."""

    sheet: Sheet
    values: dict[str, str]
    source: str
    key: str
    is_stored: bool  # whoever asks stores it first


def read(dataset: Dataset, fields: Mapping[str, Any], is_stored: bool) -> Question:
    sheet = sheet_from_objects([dict(fields)], dataset.kinds)
    if not sheet.rows:
        raise Refusal(_("The record has no values."))
    layout, (row,) = Layout(dataset, sheet, Options(), guess=False), sheet.rows
    source, cells = layout.source_of(row), layout.cells_of(row)
    values = {
        name: text
        for name, text in mapped(cells, layout.mapping_of(source)).items()
        if text and name in dataset.kinds
    }
    if not values:
        raise Refusal(
            _("The record fills none of the dataset’s columns: %(names)s.")
            % {"names": ", ".join(dataset.kinds)}
        )
    key = next((cells[header].strip() for header in layout.headers_of(ID, source)), "")
    if not dataset.generation:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    if is_stored and not key:
        raise Refusal(_("A record needs an id to be stored."))
    return Question(sheet, values, source, key, is_stored)


def match(dataset: Dataset, question: Question, most: int) -> Outcome:
    source, key = question.source, question.key
    record = dataset.records.filter(key=key, source=source).first() if key else None
    about: dict[str, Any] = {"source": source, "key": key, "values": question.values}
    if question.is_stored and record:
        about = {"change": record.changed}
    request = dataset.match_requests.create(
        question={"record": record and record.pk, "most": most, **about}
    )
    answer = _wait(request)
    dataset.refresh_from_db()
    return _outcome(dataset, record, question.is_stored, answer)


def _wait(request: MatchRequest) -> dict[str, Any]:
    deadline = time.monotonic() + settings.MATCH_WAIT_SECONDS
    answers = MatchRequest.objects.filter(pk=request.pk).values_list(
        "answer", flat=True
    )
    try:
        while not (answer := answers.first()) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
    finally:
        request.delete()
    late = _(
        "The matcher did not answer in time. It may be building its index, waiting "
        "for a run, or not running."
    )
    return answer or {"error": late}


def _outcome(
    dataset: Dataset, record: Record | None, is_stored: bool, answer: dict[str, Any]
) -> Outcome:
    matches = answer.get("matches", [])
    ids = [other for other, _score, _reasons in matches] + (
        [record.pk] if record else []
    )
    found, clusters = Record.objects.in_bulk(ids), Generation.live(dataset).ids_of(ids)
    people = Constraints(settled.around(ids).values()) if record else Constraints()

    def named(pk: int) -> dict[str, Any]:
        return {
            "id": found[pk].key,
            "source": found[pk].source,
            "cluster_id": clusters.get(pk),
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
