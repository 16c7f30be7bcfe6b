"""What people have said, and the answers that contradict others."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.views import signed_in
from annotation import binding, judgements
from annotation.label_files import import_labels
from annotation.models import Judgement
from catalog import records, uploads
from catalog.models import Dataset, Record, Role
from catalog.regrouping import Generation
from catalog.views.base import back, chosen_file, dataset_page, page_of

SHOWN_RECORDS = 4
SHOWN_CONTRADICTIONS = 10


@dataclass(frozen=True)
class Mention:
    record: Record
    title: str
    cluster: int | None


@dataclass(frozen=True)
class Entry:
    judgement: Judgement
    mentions: list[Mention]
    more: int


def entries(dataset: Dataset, listed: Iterable[Judgement]) -> list[Entry]:
    shown = {judgement: judgement.record_ids[:SHOWN_RECORDS] for judgement in listed}
    versions = records.current_versions(record for ids in shown.values() for record in ids)
    clusters, column = Generation.live(dataset).ids_of(versions), records.title_column(dataset)
    mention = {pk: Mention(one.record, records.title(one, column), clusters.get(pk)) for pk, one in versions.items()}
    return [
        Entry(judgement, [mention[record] for record in ids], len(judgement.record_ids) - len(ids))
        for judgement, ids in shown.items()
    ]


@dataset_page
def answers(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    listed = dataset.judgements.select_related("user", "retracted_by").order_by("-pk")
    page = page_of(request, listed)
    contradictions = [
        entries(dataset, [held, *binding.standing_against(held)]) for held in listed.held()[:SHOWN_CONTRADICTIONS]
    ]
    context = {"dataset": dataset, "page": page, "entries": entries(dataset, page), "contradictions": contradictions}
    return render(request, "annotation/answers.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def undo(request: HttpRequest, dataset: Dataset, judgement_id: int) -> HttpResponse:
    judgements.undo(dataset, get_object_or_404(dataset.judgements, pk=judgement_id), signed_in(request))
    messages.success(request, _("Undone."))
    return back(request, dataset)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def upload_labels(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user = signed_in(request)
    messages.success(request, str(import_labels(dataset, uploads.read_now(chosen_file(request), user), user)))
    return back(request, dataset)
