"""What people have said."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.answers import binding, undoing
from annotation.answers.label_files import import_labels
from annotation.views.base import require_own, visible_judgements
from annotation.views.entries import entries
from catalog.accounts.guards import signed_in
from catalog.imports import uploads
from catalog.models import Dataset, Role
from catalog.views.base import back, chosen_file, dataset_page, page_of

SHOWN_CONTRADICTIONS = 3


@dataset_page
def answers(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    listed = visible_judgements(request, dataset).order_by("-pk")
    by = request.GET.get("by", "").replace("\0", "")
    page = page_of(request, listed.filter(user__username=by) if by else listed)
    own_held = listed.contradictions().filter(user=signed_in(request))
    context = {
        "dataset": dataset,
        "by": by,
        "page": page,
        "entries": entries(dataset, page),
        "contradictions": [
            entries(dataset, [held, *binding.standing_against(held)])
            for held in own_held[:SHOWN_CONTRADICTIONS]
        ],
    }
    return render(request, "annotation/answers.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def undo(request: HttpRequest, dataset: Dataset, judgement_id: int) -> HttpResponse:
    judgement = get_object_or_404(dataset.judgements, pk=judgement_id)
    require_own(request, judgement)
    undoing.undo(dataset, judgement, signed_in(request))
    messages.success(request, _("Undone."))
    return back(request, dataset)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def upload_labels(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user = signed_in(request)
    messages.success(
        request,
        str(import_labels(dataset, uploads.read_now(chosen_file(request)), user)),
    )
    return back(request, dataset)
