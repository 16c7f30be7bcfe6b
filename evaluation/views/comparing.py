"""Adopting another tool's clusters, comparing runs, and scoring the live one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from catalog import jobs
from catalog.accounts.guards import signed_in
from catalog.imports import uploads
from catalog.models import Dataset, Job
from catalog.runs import adopting
from catalog.views.base import chosen_file, cleaned, dataset_page, page_of
from evaluation import audits, comparisons, scoring
from evaluation.views.forms import ColumnsForm, RunsForm


@dataset_page
def page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    listed = page_of(request, comparisons.newest_first(dataset))
    slips = audits.slips(dataset) if listed else None
    described = [comparisons.describe(one, slips) for one in listed if slips]
    context = {
        "dataset": dataset,
        "page": listed,
        "comparisons": [
            (one | {"changes": _changes(one)}, *comparisons.in_words(one))
            for one in described
        ],
        "runs_form": RunsForm(None, dataset),
        "adopt_form": ColumnsForm(auto_id="adopt_%s"),
        "score_form": ColumnsForm(auto_id="score_%s"),
    }
    return render(request, "evaluation/comparing.html", context)


def _changes(facts: dict[str, Any]) -> list[tuple[object, dict[str, int]]]:
    return [
        (title, {end: round(pairs) for end, pairs in facts[name].items()})
        for name, title in comparisons.CHANGES.items()
    ]


@require_POST
@dataset_page
def adopt(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    file, user = chosen_file(request), signed_in(request)
    columns, sheet = cleaned(ColumnsForm(request.POST)), uploads.read_now(file)
    arguments = adopting.prepare(dataset, sheet, str(file.name), **columns)
    jobs.submit(dataset, Job.Kind.ADOPT, user, **arguments)
    return redirect("comparing", dataset.name)


@require_POST
@dataset_page
def compare(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    runs = cleaned(RunsForm(request.POST, dataset))
    comparisons.start(dataset, **runs, user=signed_in(request))
    return redirect("comparing", dataset.name)


@require_POST
@dataset_page
def stop(request: HttpRequest, dataset: Dataset, comparison_id: int) -> HttpResponse:
    comparisons.stop(get_object_or_404(dataset.comparisons, pk=comparison_id))
    return redirect("comparing", dataset.name)


@dataset_page
def score(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    if request.method != "POST":
        return redirect("comparing", dataset.name)
    sheet = uploads.read_now(chosen_file(request))
    found = scoring.score(dataset, sheet, **cleaned(ColumnsForm(request.POST)))
    rows = [(title, found[name]) for name, title in scoring.TITLES.items()]
    return render(
        request,
        "evaluation/score.html",
        {"dataset": dataset, "basis": scoring.in_words(found), "figures": rows},
    )
