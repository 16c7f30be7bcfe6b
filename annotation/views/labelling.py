"""The labelling page.

Its script keeps a few tasks loaded ahead, and sends answers through `api.turns`.
"""

from typing import Any

from django.contrib import messages
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
)
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.answers.label_files import task_table
from annotation.models import Judgement, Task
from annotation.queue import leases, review
from annotation.views import cards
from annotation.views.cards import LOADED_AHEAD, PURPOSES
from catalog.accounts.guards import signed_in
from catalog.exporting import download
from catalog.models import Dataset, Role
from catalog.views.base import back, dataset_page


@dataset_page(needs=Role.MODERATOR)
def label(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    purpose = request.GET.get("purpose", "")
    context = {
        "dataset": dataset,
        "purpose": purpose if purpose in PURPOSES else "",
        "purposes": PURPOSES,
    }
    return render(request, "annotation/label.html", context)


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
    shown = cards.of(dataset, [judgement.task for judgement in found if judgement.task])
    answers = [
        {"card": card, "answer": _as_given(one)}
        for one, card in zip(found, shown, strict=True)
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


@require_POST
@dataset_page(needs=Role.MODERATOR)
def release(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    leases.release(dataset, signed_in(request), but=request.POST.getlist("keep"))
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
