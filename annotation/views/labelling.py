"""The labelling page.

Its script keeps a few tasks loaded ahead, and sends answers through the REST API.
"""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
)
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation import queue
from annotation.answers.label_files import task_table
from annotation.models import Judgement, Purpose, Task
from annotation.queue import review
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.clusters.generation import Generation
from catalog.display import explanations, side_by_side
from catalog.exporting import download
from catalog.models import Dataset, Role
from catalog.views.base import back, dataset_page

LOADED_AHEAD = 8
# The record audit has a screen of its own.
PURPOSES = {
    purpose.value: purpose.label
    for purpose in Purpose
    if purpose != Purpose.RECORD_AUDIT
}


def _purpose(request: HttpRequest) -> str:
    purpose = request.GET.get("purpose", "")
    return purpose if purpose in PURPOSES else ""


@dataset_page(needs=Role.MODERATOR)
def label(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    context = {"dataset": dataset, "purpose": _purpose(request), "purposes": PURPOSES}
    return render(request, "annotation/label.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def next_pairs(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The person's next tasks, with a card for each that the page does not have yet."""
    user = signed_in(request)
    tasks = queue.lease(dataset, user, LOADED_AHEAD, _purpose(request))
    new = [task for task in tasks if task.token not in request.POST.getlist("have")]
    return JsonResponse(
        {
            "order": [task.token for task in tasks],
            "cards": {card["task"]: card for card in _cards(dataset, new)},
            "open": queue.open_counts(dataset, user),
        }
    )


@dataset_page(needs=Role.MODERATOR)
def earlier_answers(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The person's own answers, newest first, from `upto` back."""
    own = dataset.judgements.standing().filter(
        user=signed_in(request), superseded_by=None, is_ruling=False
    )
    own = (
        own.filter(task__kind__in=(Task.Kind.PAIR, Task.Kind.GROUP))
        .select_related("task")
        .order_by("-pk")
    )
    upto = request.GET.get("upto", "")
    found = list(
        (own.filter(pk__lte=upto) if upto.isdecimal() and len(upto) < 19 else own)[
            :LOADED_AHEAD
        ]
    )
    cards = _cards(dataset, [judgement.task for judgement in found if judgement.task])
    answers = [
        {"card": card, "answer": _as_given(one)}
        for one, card in zip(found, cards, strict=True)
    ]
    return JsonResponse(
        {
            "answers": answers,
            "next": str(found[-1].pk - 1) if len(found) == LOADED_AHEAD else None,
        }
    )


def _as_given(judgement: Judgement) -> dict[str, Any]:
    group_of = {
        record: number
        for number, group in enumerate(judgement.groups, 1)
        for record in group
    }
    grouping = (
        [group_of[record] for record in judgement.task.record_ids]
        if judgement.task
        else []
    )
    return {
        "label": judgement.verdict,
        "grouping": grouping,
        "comment": judgement.comment,
    }


def _cards(dataset: Dataset, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    versions = records.current_versions(
        record for task in tasks for record in task.record_ids
    )
    cards = []
    for task in tasks:
        members = [versions[record] for record in task.record_ids]
        context = {
            "dataset": dataset,
            "task": task,
            "groups": len(members) > 2,
            "explains": _is_explained(task),
        }
        html = render_to_string(
            "annotation/task_card.html",
            context | side_by_side.lay_out(dataset, members),
        )
        seen = [member.number for member in members]
        cards.append(
            {
                "task": task.token,
                "html": html,
                "purpose": task.purpose,
                "versions": seen,
            }
        )
    return cards


def _is_explained(task: Task) -> bool:
    """A second look is at a person's answer, so it too must not lean on the model."""
    return (
        task.purpose == Purpose.REVIEW
        and task.kind == Task.Kind.PAIR
        and task.cause != Task.Cause.DOUBTED
    )


@dataset_page(needs=Role.MODERATOR)
def reasons(request: HttpRequest, dataset: Dataset, token: str) -> HttpResponse:
    """What the model makes of a review task.

    It comes after the card, which must not wait for the model.
    """
    task = get_object_or_404(dataset.tasks, token=token)
    if not _is_explained(task):
        raise Http404
    found = explanations.reasons_for(dataset, [task.pair]).get(task.pair, [])
    context = {
        "score": Generation.live(dataset).score(*task.pair),
        "reasons": [
            (explanations.in_words(reason), reason["supports"]) for reason in found
        ],
    }
    return render(request, "annotation/reasons.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def release(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    queue.release(dataset, signed_in(request), but=request.POST.getlist("keep"))
    return HttpResponse(status=204)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def find_more(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    if not review.renew(dataset):
        messages.info(request, _("Nothing else is in doubt."))
    return back(request, dataset)


@dataset_page(needs=Role.MODERATOR)
def download_tasks(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    return download(
        f"{dataset.name}-tasks", request.GET.get("type", "xlsx"), *task_table(dataset)
    )
