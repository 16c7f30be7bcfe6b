"""The record audit's screen: one record, those offered as its duplicates, and searches
for the rest.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.answers import judgements, undoing
from annotation.models import Judgement, Purpose, Task, Verdict
from annotation.queue import leases
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.display.comparison import LONG_TEXT, Cell, Field, compare
from catalog.errors import Refusal
from catalog.models import Dataset, RecordVersion, Role
from catalog.views.base import cleaned, dataset_page
from evaluation.audits import searches
from evaluation.views.forms import RecordAnswerForm

SHOWN_RESULTS = 20


@dataclass(frozen=True)
class Card:
    version: RecordVersion
    # The flag says that it needs a line of its own.
    facts: list[tuple[Field, Cell, bool]]


def _card(
    dataset: Dataset, version: RecordVersion, subject: RecordVersion | None = None
) -> Card:
    """With what differs from the subject marked."""
    facts = []
    for field in compare(dataset, [subject, version] if subject else [version]):
        cell = field.cells[-1]
        if cell.pieces or cell.photos:
            length = sum(len(text) for text, _differs in cell.pieces)
            facts.append((field, cell, bool(cell.photos) or length > LONG_TEXT))
    return Card(version, facts)


def _cards(dataset: Dataset, subject: RecordVersion, ids: Iterable[int]) -> list[Card]:
    versions = records.current_versions(ids := list(ids))
    return [_card(dataset, versions[record], subject) for record in ids]


def _task(dataset: Dataset, token: str) -> Task:
    return get_object_or_404(
        dataset.tasks.select_related("left"), token=token, kind=Task.Kind.RECORD
    )


@dataset_page(needs=Role.MODERATOR)
def screen(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user = signed_in(request)
    own = dataset.judgements.standing().filter(
        user=user, purpose=Purpose.RECORD_AUDIT, is_ruling=False
    )
    context: dict[str, object] = {
        "dataset": dataset,
        "previous": own.order_by("pk").last(),
        "shown": time.time(),
    }
    context["left"] = leases.work_for(dataset).open[Purpose.RECORD_AUDIT]
    for task in leases.lease(dataset, user, 1, Purpose.RECORD_AUDIT):
        subject = records.current_versions([task.left_id])[task.left_id]
        undone = (
            task.judgements.filter(user=user, retracted_by=user).order_by("pk").last()
        )
        ticked = (
            undone.groups[0][1:] if undone and undone.verdict == Verdict.MATCHES else []
        )
        context |= {
            "task": task,
            "ticked": ticked,
            "subject": _card(dataset, subject),
            "cards": _cards(dataset, subject, dict.fromkeys([*task.listed, *ticked])),
            "suggestions": list(searches.suggestions(dataset, subject)),
        }
    return render(request, "evaluation/record_audit.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def search(request: HttpRequest, dataset: Dataset, token: str) -> HttpResponse:
    task, kind = _task(dataset, token), request.POST.get("kind", "words")
    subject = records.current_versions([task.left_id])[task.left_id]
    try:
        found = searches.look_for(
            task, signed_in(request), kind, request.POST.get("text", "")
        )
    except Refusal as refusal:
        return render(request, "evaluation/found.html", {"refusal": refusal})
    new = [
        record
        for record in found
        if str(record) not in request.POST.getlist("duplicates")
    ]
    context = {
        "dataset": dataset,
        "cards": _cards(dataset, subject, new[:SHOWN_RESULTS]),
        "more": new[SHOWN_RESULTS:],
    }
    return render(request, "evaluation/found.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def answer(request: HttpRequest, dataset: Dataset, token: str) -> HttpResponse:
    task, given = (
        _task(dataset, token),
        cleaned(RecordAnswerForm(request.POST, dataset)),
    )
    seconds = time.time() - given["shown"]
    judgements.answer(
        dataset,
        judgements.Author(signed_in(request), Judgement.Channel.PAGE),
        judgements.Answer(
            task,
            given["verdict"],
            matches=[record.pk for record in given["duplicates"]]
            if given["verdict"] == Verdict.MATCHES
            else (),
            versions={task.left_id: given["version"]},
            seconds=seconds if 0 < seconds < leases.LEASE.total_seconds() else None,
        ),
    )
    return redirect("record-audit", dataset.name)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def undo(request: HttpRequest, dataset: Dataset, judgement_id: int) -> HttpResponse:
    """The record comes back with its ticks, in place of the one on the screen."""
    user = signed_in(request)
    judgement = get_object_or_404(
        dataset.judgements, pk=judgement_id, user=user, purpose=Purpose.RECORD_AUDIT
    )
    if judgement.superseded_by_id:
        raise Refusal(_("That record has been decided again since."))
    undoing.undo(dataset, judgement, user)
    leases.release(dataset, user)
    if judgement.task:
        leases.keep(judgement.task, user)
    return redirect("record-audit", dataset.name)
