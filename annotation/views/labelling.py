"""The labelling page. Its script keeps a few pairs loaded ahead, and sends answers through the REST API."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from accounts.views import signed_in
from annotation import queue
from annotation.label_files import task_table
from annotation.models import Purpose, Task
from catalog import records
from catalog.comparison import compare
from catalog.downloads import download
from catalog.models import Dataset, RecordVersion, Role
from catalog.views.base import dataset_page

LOADED_AHEAD = 12


def _purpose(request: HttpRequest) -> str:
    purpose = request.GET.get("purpose", "")
    return purpose if purpose in Purpose.values else ""


@dataset_page(needs=Role.MODERATOR)
def label(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    context = {"dataset": dataset, "purpose": _purpose(request), "purposes": Purpose.choices, "keep": True}
    return render(request, "annotation/label.html", context)


@require_POST
@dataset_page(needs=Role.MODERATOR)
def next_pairs(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The person's next tasks, with a card for each that the page does not have yet."""
    tasks = queue.lease(dataset, signed_in(request), LOADED_AHEAD, _purpose(request))
    new = [task for task in tasks if task.token not in request.POST.getlist("have")]
    versions = records.current_versions(record for task in new for record in task.record_ids)
    cards = {task.token: _card(dataset, task, [versions[record] for record in task.record_ids]) for task in new}
    return JsonResponse({"order": [task.token for task in tasks], "cards": cards, "open": queue.open_counts(dataset)})


def _card(dataset: Dataset, task: Task, versions: list[RecordVersion]) -> dict[str, object]:
    context = {"task": task, "members": versions, "fields": compare(dataset, versions), "dataset": dataset}
    return {
        "html": render_to_string("annotation/pair_card.html", context),
        "purpose": task.purpose,
        "versions": [version.number for version in versions],
    }


@require_POST
@dataset_page(needs=Role.MODERATOR)
def release(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    queue.release(dataset, signed_in(request))
    return HttpResponse(status=204)


@dataset_page(needs=Role.MODERATOR)
def download_tasks(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    return download(f"{dataset.name}-tasks", request.GET.get("type", "xlsx"), *task_table(dataset))
