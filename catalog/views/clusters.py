from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog import browsing
from catalog.models import Dataset
from catalog.views.base import dataset_page, page_of

MOST_LONE_RECORDS = 10


@dataset_page
def cluster_list(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    query, source, state, order = (request.GET.get(name, "") for name in ("q", "source", "state", "order"))
    confirmed = {"confirmed": True, "unchecked": False}.get(state)
    page = page_of(
        request, browsing.cluster_numbers(dataset, query=query, source=source, confirmed=confirmed, order=order)
    )
    alone = browsing.search_all(dataset, query, MOST_LONE_RECORDS, alone=True) if query.strip() else []
    context = {
        "dataset": dataset,
        "page": page,
        "clusters": browsing.views(dataset, page),
        "alone": browsing.views(dataset, alone),
        "sources": dataset.records.exclude(source="").order_by("source").values_list("source", flat=True).distinct(),
        "is_filtered": bool(query or source or state),
    }
    return render(request, "catalog/clusters.html", context)
