"""How the team labels, and how well."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotation import team
from annotation.answers import retractions
from annotation.models import Policy
from annotation.views.entries import entries
from annotation.views.forms import PolicyForm, RetractionForm
from catalog.accounts.guards import signed_in
from catalog.models import Dataset, Role
from catalog.views.base import cleaned, dataset_page

SHOWN_OF_RETRACTION = 10
SHOWN_RETRACTIONS = 20


@dataset_page(needs=Role.LEAD)
def team_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = PolicyForm(request.POST or None, instance=Policy.of(dataset))
    if form.is_valid():
        form.save()
        messages.success(request, _("Saved."))
        return redirect("team", dataset.name)
    made = dataset.retractions.select_related("person", "lead", "undone_by").order_by(
        "-pk"
    )
    context = {
        "dataset": dataset,
        "report": team.report(dataset),
        "policy": form,
        "retraction": RetractionForm(dataset),
        "retractions": made[:SHOWN_RETRACTIONS],
    }
    return render(request, "annotation/team.html", context)


@dataset_page(needs=Role.LEAD)
def retract(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """Shows what would go, and then retracts no more than that."""
    given = cleaned(
        RetractionForm(
            dataset, request.POST if request.method == "POST" else request.GET
        )
    )
    if request.method == "POST":
        given["newest"] = given["newest"] or 0
        count = len(
            retractions.retract(dataset, signed_in(request), **given).judgement_ids
        )
        done = ngettext(
            "%(count)s answer was retracted.",
            "%(count)s answers were retracted.",
            count,
        )
        messages.success(request, done % {"count": count})
        return redirect("team", dataset.name)
    found = retractions.answers_of(
        dataset, given["person"], given["first"], given["last"]
    ).order_by("-pk")
    listed = entries(
        dataset, found.select_related("user", "task")[:SHOWN_OF_RETRACTION]
    )
    context = {"dataset": dataset, "count": found.count(), "entries": listed, **given}
    return render(request, "annotation/retract.html", context)


@require_POST
@dataset_page(needs=Role.LEAD)
def undo_retraction(
    request: HttpRequest, dataset: Dataset, retraction_id: int
) -> HttpResponse:
    count = retractions.undo(
        dataset,
        get_object_or_404(dataset.retractions, pk=retraction_id),
        signed_in(request),
    )
    done = ngettext("%(count)s answer is back.", "%(count)s answers are back.", count)
    messages.success(request, done % {"count": count})
    return redirect("team", dataset.name)
