from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
)
from django.shortcuts import render

from catalog import records
from catalog.clusters.generation import Generation
from catalog.display import browsing, side_by_side
from catalog.display.explanations import explain_pair
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.records import photos
from catalog.views.base import dataset_page, page_of
from catalog.views.forms import PairForm

MOST_LONE_RECORDS = 10
FILTERS = ("q", "source", "state", "size", "order")
SIZES = ("3", "5", "10", "50")


@dataset_page
def cluster_list(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    query, source, state, size, order = (request.GET.get(name, "") for name in FILTERS)
    confirmed = {"confirmed": True, "unchecked": False}.get(state)
    if state == "new":
        numbers, alone = browsing.new_places(dataset, query), []
    else:
        numbers = browsing.cluster_numbers(  # type: ignore[assignment]
            dataset,
            query=query,
            source=source,
            confirmed=confirmed,
            least_size=int(size) if size in SIZES else 0,
            least_risk=browsing.HIGH_RISK if state == "risky" else 0,
            order=order,
        )
        alone = (
            browsing.search_all(dataset, query, MOST_LONE_RECORDS, alone=True)
            if query.strip()
            else []
        )
    page = page_of(request, numbers)
    context = {
        "dataset": dataset,
        "page": page,
        "clusters": browsing.views(dataset, page),
        "alone": browsing.views(dataset, alone),
        "sources": records.source_names(dataset),
        "sizes": SIZES,
        "is_filtered": bool(query or source or state or size),
    }
    return render(request, "catalog/clusters.html", context)


@dataset_page
def why(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = PairForm(request.GET or None)
    context: dict[str, object] = {"dataset": dataset, "form": form}
    if form.is_valid():
        try:
            left, right = records.find_pair(dataset, **form.cleaned_data)
            context["explanation"] = explain_pair(dataset, left, right)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
        else:
            versions = records.current_versions([left.pk, right.pk])
            members = [versions[left.pk], versions[right.pk]]
            clusters = sorted(set(Generation.live(dataset).ids_of(versions).values()))
            context |= {"clusters": clusters, **side_by_side.lay_out(dataset, members)}
    return render(request, "catalog/why.html", context)


@dataset_page
def photo(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    path = photos.picture(dataset, request.GET.get("of", ""))
    if path is None:
        raise Http404
    return FileResponse(
        path.open("rb"),
        content_type="image/jpeg",
        headers={"Cache-Control": "private, max-age=3600"},
    )
