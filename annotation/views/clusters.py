"""One cluster's page, and those that prepare a merge or a move."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from annotation.corrections.stamps import stamp
from annotation.models import Sighting
from annotation.views import cards
from annotation.views.base import visible_judgements
from annotation.views.entries import entries
from catalog.clusters import events, parts
from catalog.clusters.generation import Generation
from catalog.display import browsing, cluster_graph, cluster_links, side_by_side
from catalog.display.browsing import ClusterView
from catalog.models import Dataset, RecordVersion, Role
from catalog.views.base import dataset_page

FOUND_PER_PAGE = 8
SHOWN_HISTORY = 15


def live_cluster(dataset: Dataset, number: int) -> ClusterView:
    found = events.resolve(dataset, number)
    if views := browsing.views(dataset, [found] if found else []):
        return views[0]
    raise Http404


@dataset_page
def cluster_page(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    cluster = live_cluster(dataset, number)
    if cluster.number != number:
        return redirect("cluster", dataset.name, cluster.number)
    context: dict[str, Any] = {
        "dataset": dataset,
        "cluster": cluster,
        **_others(request, dataset, cluster),
    }
    if request.headers.get("HX-Request"):
        return render(request, "annotation/other_clusters.html", context)
    members = (
        Generation.live(dataset).memberships.filter(cluster=number).values("record")
    )
    about = Sighting.objects.filter(record__in=members).values("judgement")
    history = list(
        visible_judgements(request, dataset)
        .filter(pk__in=about)
        .order_by("-pk")[:SHOWN_HISTORY]
    )
    last = next(
        (judgement for judgement in history if not judgement.retracted_at), None
    )
    context |= {
        "stamp": stamp(cluster.members),
        "links": cluster_links.weakest_links(dataset, cluster),
        "entries": entries(dataset, history),
        "events": events.moves_of(dataset, number)[:SHOWN_HISTORY],
        "undoable": last if last and last.user == request.user else None,
        "next": browsing.next_unchecked(dataset, cluster),
    }
    found, shown = _in_parts(dataset, cluster)
    context |= side_by_side.lay_out(dataset, shown, [len(one.records) for one in found])
    for block, opinion in zip(
        context["blocks"], cards.opinions_on(dataset, found), strict=True
    ):
        block.opinion = opinion
    return render(request, "annotation/cluster.html", context)


def _in_parts(
    dataset: Dataset, cluster: ClusterView
) -> tuple[list[parts.Part], list[RecordVersion]]:
    """The parts of a large cluster, and the members in the order they are shown."""
    if cluster.size < parts.LEAST_RECORDS:
        return [], cluster.members
    found = parts.divide(Generation.live(dataset), cluster.record_ids)
    member = {one.record_id: one for one in cluster.members}
    return found, [member[record] for part in found for record in part.records]


@dataset_page
def graph(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    cluster = live_cluster(dataset, number)
    cluster = replace(cluster, members=_in_parts(dataset, cluster)[1])
    return JsonResponse(
        {"stamp": stamp(cluster.members), **cluster_graph.draw(dataset, cluster)}
    )


@dataset_page(needs=Role.MODERATOR)
def choose_target(
    request: HttpRequest, dataset: Dataset, number: int, record: int
) -> HttpResponse:
    cluster = live_cluster(dataset, number)
    moving = _member(cluster, record)
    if moving is None:
        return redirect("cluster", dataset.name, cluster.number)
    context = {
        "dataset": dataset,
        "cluster": cluster,
        "moving": moving,
        **_others(request, dataset, cluster, [record]),
    }
    page = "other_clusters" if request.headers.get("HX-Request") else "move"
    return render(
        request,
        f"annotation/{page}.html",
        context | side_by_side.lay_out(dataset, [moving]),
    )


def compare_page(
    request: HttpRequest, dataset: Dataset, number: int, other: int, record: int = 0
) -> HttpResponse:
    """A cluster, or one of its records, beside the cluster that it would join."""
    first, second = live_cluster(dataset, number), live_cluster(dataset, other)
    moving = _member(first, record)
    if first.number == second.number or (record and not moving):
        return redirect("cluster", dataset.name, first.number)
    context = {
        "dataset": dataset,
        "cluster": first,
        "other": second,
        "moving": moving,
        "stamp": stamp(first.members),
        "other_stamp": stamp(second.members),
    }
    members = [*([moving] if moving else first.members), *second.members]
    return render(
        request,
        "annotation/merge.html",
        context | side_by_side.lay_out(dataset, members),
    )


def _member(cluster: ClusterView, record: int) -> RecordVersion | None:
    return next(
        (member for member in cluster.members if member.record_id == record), None
    )


def _others(
    request: HttpRequest,
    dataset: Dataset,
    cluster: ClusterView,
    records: Sequence[int] = (),
) -> dict[str, Any]:
    """The clusters that a search finds, or else those that came close, each with its
    best pair.
    """
    if not (query := request.GET.get("q", "").strip()):
        return {"others": cluster_links.nearby(dataset, cluster, records)}
    found = browsing.search_all(dataset, query).exclude(cluster=cluster.number)
    page = Paginator(found, FOUND_PER_PAGE).get_page(request.GET.get("page"))
    others = [(view, None) for view in browsing.views(dataset, page)]
    return {"others": others, "found": page}
