from typing import Any

from django.db.models import QuerySet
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
from catalog.datasets import sources
from catalog.display import browsing, side_by_side
from catalog.display.explanations import explain_pair
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.records import photos
from catalog.views.base import dataset_page, page_of
from catalog.views.forms import PairForm

FILTERS = ("q", "source", "state", "size", "order")
SIZES = ("3", "5", "10", "50")


class _Listed:
    """Queries end to end, as a paginator reads them."""

    def __init__(self, *parts: QuerySet[Any, int]) -> None:
        self._parts = [(part, part.count()) for part in parts]

    def __len__(self) -> int:
        return sum(count for _part, count in self._parts)

    def __getitem__(self, wanted: slice) -> list[int]:
        found, start = list[int](), 0
        for part, count in self._parts:
            found += part[max(wanted.start - start, 0) : max(wanted.stop - start, 0)]
            start += count
        return found


@dataset_page
def cluster_list(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    query, source, state, size, order = (request.GET.get(name, "") for name in FILTERS)
    confirmed = {"confirmed": True, "unchecked": False}.get(state)
    least_size = int(size) if size in SIZES else 0
    if state == "new":
        found = _Listed(browsing.new_places(dataset, query, source, least_size))
    else:
        clusters = browsing.cluster_numbers(
            dataset,
            query=query,
            source=source,
            confirmed=confirmed,
            least_size=least_size,
            least_risk=browsing.HIGH_RISK if state == "risky" else 0,
            order=order,
        )
        # A lone record is neither large, nor risky, nor confirmed.
        if query.strip() and not least_size and state not in ("risky", "confirmed"):
            found = _Listed(clusters, browsing.lone_records(dataset, query, source))
        else:
            found = _Listed(clusters)
    page = page_of(request, found)
    views = browsing.views(dataset, page)
    context = {
        "dataset": dataset,
        "page": page,
        "clusters": [one for one in views if one.size > 1 or state == "new"],
        "alone": [one for one in views if one.size == 1 and state != "new"],
        "sources": sources.names(dataset),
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
    return picture(dataset, request.GET.get("of", ""))


def picture(dataset: Dataset, reference: str) -> HttpResponseBase:
    path = photos.picture(dataset, reference)
    if path is None:
        raise Http404
    return FileResponse(
        path.open("rb"),
        content_type="image/jpeg",
        headers={"Cache-Control": "private, max-age=3600"},
    )
