from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from catalog import jobs
from catalog.accounts.guards import signed_in
from catalog.models import Dataset, Job
from catalog.views.base import back, dataset_page, page_of

SHOWN_RUNS = 10


@dataset_page
def history(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    context = {
        "dataset": dataset,
        "runs": dataset.runs.exclude(published_at=None)
        .select_related("model")
        .order_by("-number")[:SHOWN_RUNS],
        "page": page_of(request, dataset.jobs.select_related("user").order_by("-pk")),
    }
    return render(request, "catalog/runs.html", context)


@dataset_page
def activity(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """The progress strip.

    When the work ends the page reloads, unless someone may be in the middle of
    something.
    """
    if not dataset.active_jobs and "keep" not in request.GET:
        return HttpResponseClientRefresh()
    last = dataset.jobs.exclude(finished_at=None).order_by("finished_at").last()
    return render(
        request,
        "parts/activity.html",
        {"dataset": dataset, "keep": "keep" in request.GET, "ended_job": last},
    )


@require_POST
@dataset_page
def start_run(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    jobs.submit(dataset, Job.Kind.RUN, signed_in(request))
    return back(request, dataset)


@require_POST
@dataset_page
def cancel(request: HttpRequest, dataset: Dataset, job_id: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(dataset.jobs, pk=job_id))
    return back(request, dataset)
