"""One cluster's page, and those that prepare a merge or a move."""

from collections.abc import Sequence

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from annotation.corrections.stamps import stamp
from annotation.models import Sighting
from annotation.views.base import visible_judgements
from annotation.views.entries import entries
from catalog.clusters import events
from catalog.clusters.generation import Generation
from catalog.display import browsing, cluster_graph, cluster_links, side_by_side
from catalog.display.browsing import ClusterView
from catalog.models import Dataset, RecordVersion, Role
from catalog.views.base import dataset_page

MOST_FOUND = 8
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
    context = {
        "dataset": dataset,
        "cluster": cluster,
        "others": _others(request, dataset, cluster),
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
    moves = dataset.events.filter(Q(origin=number) | Q(target=number)).order_by("-pk")
    last = next(
        (judgement for judgement in history if not judgement.retracted_at), None
    )
    context |= {
        "stamp": stamp(cluster.members),
        "links": cluster_links.weakest_links(dataset, cluster),
        "entries": entries(dataset, history),
        "events": moves[:SHOWN_HISTORY],
        "undoable": last if last and last.user == request.user else None,
        "next": browsing.next_unchecked(dataset, cluster),
    }
    return render(
        request,
        "annotation/cluster.html",
        context | side_by_side.lay_out(dataset, cluster.members),
    )


@dataset_page
def graph(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    cluster = live_cluster(dataset, number)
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
    others = _others(request, dataset, cluster, [record])
    context = {
        "dataset": dataset,
        "cluster": cluster,
        "moving": moving,
        "others": others,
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
) -> Sequence[tuple[ClusterView, cluster_links.Link | None]]:
    """The clusters that a search finds, or else those that came close, each with its
    best pair.
    """
    if query := request.GET.get("q", "").strip():
        found = [
            other
            for other in browsing.search_all(dataset, query, MOST_FOUND)
            if other != cluster.number
        ]
        return [(view, None) for view in browsing.views(dataset, found)]
    return cluster_links.nearby(dataset, cluster, records)
