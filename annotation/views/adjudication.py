"""The lead's queue, one case at a time."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.timezone import now
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.answers import adjudication, undoing
from annotation.team import doubts
from annotation.views.base import author, posted_groups
from annotation.views.entries import entries
from annotation.views.forms import RulingForm
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.display import side_by_side
from catalog.models import Dataset, Role
from catalog.views.base import back, cleaned, dataset_page

MOST_SHOWN = 40
SHOWN_DOUBTS = 30
# By its key. An older ruling is undone from the list of answers, in plain sight.
UNDOABLE_FOR = timedelta(hours=1)


@dataset_page(needs=Role.LEAD)
def case(request: HttpRequest, dataset: Dataset, judgement_id: int = 0) -> HttpResponse:
    """That case, or the next one if it is decided."""
    waiting = (
        dataset.judgements.for_lead().select_related("user", "task").order_by("pk")
    )
    judgement = waiting.filter(pk__gte=judgement_id).first() or waiting.first()
    rulings = dataset.judgements.in_force().filter(
        user=signed_in(request), is_ruling=True, created_at__gt=now() - UNDOABLE_FOR
    )
    context: dict[str, object] = {
        "dataset": dataset,
        "undoable": rulings.order_by("pk").last(),
    }
    if judgement is None:
        return render(request, "annotation/case.html", context)
    found = adjudication.case_of(judgement)
    shown = found.record_ids if found.takes_ruling else found.record_ids[:MOST_SHOWN]
    versions = records.current_versions(shown)
    others = waiting.exclude(pk__in=[answer.pk for answer in found.answers])
    said = sorted([*found.answers, *found.recanted], key=lambda answer: answer.pk)
    context |= {
        "case": found,
        "entries": entries(dataset, said if found.takes_ruling else [judgement]),
        "chain": entries(dataset, found.chain),
        "groups": found.takes_ruling and len(shown) > 2,
        "next": others.filter(pk__gt=judgement.pk).first() or others.first(),
    }
    members = [versions[record] for record in shown]
    task = judgement.task
    parts = (task.parts, task.part_groups) if task else ()
    return render(
        request,
        "annotation/case.html",
        context | side_by_side.lay_out(dataset, members, *parts),
    )


@require_POST
@dataset_page(needs=Role.LEAD)
def rule(request: HttpRequest, dataset: Dataset, judgement_id: int) -> HttpResponse:
    given = cleaned(RulingForm(request.POST))
    asked = adjudication.case_of(
        get_object_or_404(dataset.judgements, pk=judgement_id)
    ).record_ids
    ruling = adjudication.rule(
        dataset,
        author(request),
        judgement_id,
        groups=posted_groups(request, asked),
        **given,
    )
    if ruling.is_held:
        messages.warning(
            request,
            _("That contradicts an earlier decision. Undo the one that is wrong."),
        )
        return redirect("case", dataset.name, ruling.pk)
    messages.success(
        request, _("Ruled: %(verdict)s.") % {"verdict": ruling.get_verdict_display()}
    )
    return redirect("case", dataset.name, judgement_id)


@require_POST
@dataset_page(needs=Role.LEAD)
def undo(request: HttpRequest, dataset: Dataset, judgement_id: int) -> HttpResponse:
    """Take a ruling back, and return to its case."""
    ruling = get_object_or_404(dataset.judgements, pk=judgement_id, is_ruling=True)
    replaced = list(ruling.superseded.values_list("pk", flat=True))
    undoing.undo(dataset, ruling, signed_in(request))
    messages.success(request, _("Undone."))
    again = dataset.judgements.for_lead().filter(pk__in=replaced).first()
    return redirect("case", dataset.name, again.pk if again else 0)


@dataset_page(needs=Role.LEAD)
def doubted(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        queued = _("Doubted labels, queued for review: %(count)s.")
        messages.success(request, queued % {"count": doubts.ask_again(dataset)})
        return back(request, dataset)
    found = doubts.doubted(dataset)
    shown = found[:SHOWN_DOUBTS]
    listed = entries(
        dataset,
        [doubt.judgement for doubt in shown],
        {doubt.judgement.pk: doubt.score for doubt in shown},
    )
    return render(
        request,
        "annotation/doubted.html",
        {
            "dataset": dataset,
            "unasked": sum(not one.is_queued for one in found),
            "count": len(found),
            "entries": listed,
        },
    )
