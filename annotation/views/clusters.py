"""One cluster, and the corrections to it."""

from collections import defaultdict
from string import ascii_uppercase

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.views import signed_in
from annotation import corrections, master_list
from annotation.judgements import Author
from annotation.models import Judgement
from annotation.views.answers import entries
from catalog import browsing, cluster_events
from catalog.browsing import ClusterView
from catalog.comparison import compare
from catalog.models import Dataset, Role
from catalog.regrouping import Generation
from catalog.views.base import dataset_page

MOST_SIDE_BY_SIDE = 6
MOST_FOUND = 8
SHOWN_HISTORY = 15


def _live(dataset: Dataset, number: int) -> ClusterView:
    found = cluster_events.resolve(dataset, number)
    if views := browsing.views(dataset, [found] if found else []):
        return views[0]
    raise Http404


def _side_by_side(dataset: Dataset, *clusters: ClusterView) -> dict[str, object]:
    members = [member for cluster in clusters for member in cluster.members]
    fields = compare(dataset, members)
    varying = [field for field in fields if not field.is_brief_and_same]
    rows = [(member, [field.cells[at] for field in varying]) for at, member in enumerate(members)]
    return {"members": members, "fields": fields, "rows": rows if len(members) > MOST_SIDE_BY_SIDE else None}


@dataset_page
def cluster_page(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    cluster = _live(dataset, number)
    if cluster.number != number:
        return redirect("cluster", dataset.name, cluster.number)
    query = request.GET.get("q", "").strip()
    found = [other for other in browsing.search_all(dataset, query, MOST_FOUND) if other != number] if query else []
    history = Judgement.objects.filter(records__in=cluster.record_ids).distinct().select_related("user", "retracted_by")
    context = {
        "dataset": dataset,
        "cluster": cluster,
        "stamp": corrections.stamp(cluster.record_ids),
        "groups": ascii_uppercase[: cluster.size] if cluster.size > 1 else "",
        "others": [(view, None) for view in browsing.views(dataset, found)]
        if query
        else browsing.nearby(dataset, cluster),
        "links": browsing.weakest_links(dataset, cluster),
        "entries": entries(dataset, history.order_by("-pk")[:SHOWN_HISTORY]),
        "next": browsing.next_unchecked(dataset, cluster),
        "keep": True,
    }
    return render(request, "annotation/cluster.html", context | _side_by_side(dataset, cluster))


@require_POST
@dataset_page(needs=Role.MODERATOR)
def confirm(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    judgement = corrections.confirm(dataset, _author(request), number, request.POST.get("stamp", ""))
    return _show_outcome(request, dataset, judgement, _("Confirmed: these records stay together."))


@require_POST
@dataset_page(needs=Role.MODERATOR)
def split(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    groups = defaultdict(list)
    for record in _live(dataset, number).record_ids:
        groups[str(record) if "all" in request.POST else request.POST.get(f"group-{record}")].append(record)
    judgement = corrections.split(dataset, _author(request), number, [*groups.values()], request.POST.get("stamp", ""))
    return _show_outcome(request, dataset, judgement, _("Split into %(count)s clusters.") % {"count": len(groups)})


@require_POST
@dataset_page
def add_to_master_list(request: HttpRequest, dataset: Dataset, number: int) -> HttpResponse:
    judgement = master_list.add(dataset, _author(request), number, request.POST.get("stamp", ""))
    return _show_outcome(request, dataset, judgement, _("The master list has a new place."))


@dataset_page(needs=Role.MODERATOR)
def merge(request: HttpRequest, dataset: Dataset, number: int, other: int) -> HttpResponse:
    if request.method == "POST":
        stamps = request.POST.get("stamp", ""), request.POST.get("other_stamp", "")
        judgement = corrections.merge(dataset, _author(request), number, other, *stamps)
        return _show_outcome(request, dataset, judgement, _("Merged."))
    first, second = _live(dataset, number), _live(dataset, other)
    if first.number == second.number:
        return redirect("cluster", dataset.name, first.number)
    context = {
        "dataset": dataset,
        "cluster": first,
        "other": second,
        "stamp": corrections.stamp(first.record_ids),
        "other_stamp": corrections.stamp(second.record_ids),
        "keep": True,
    }
    return render(request, "annotation/merge.html", context | _side_by_side(dataset, first, second))


def _author(request: HttpRequest) -> Author:
    return Author(signed_in(request), Judgement.Channel.PAGE)


def _show_outcome(request: HttpRequest, dataset: Dataset, judgement: Judgement, success: str) -> HttpResponse:
    if judgement.is_held:
        messages.warning(request, _("That contradicts an earlier decision. Undo the one that is wrong."))
        return redirect("answers", dataset.name)
    messages.success(request, success)
    largest = max(judgement.groups, key=len)
    return redirect("cluster", dataset.name, Generation.live(dataset).ids_of(largest)[largest[0]])
