"""Reading and correcting clusters."""

from typing import Any

from django.http import Http404, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import corrections
from annotation.api import serializers as shapes
from annotation.api.labels import author, stored
from annotation.corrections import master_list
from annotation.views.clusters import live_cluster
from catalog import records
from catalog.api.base import DatasetView
from catalog.clusters import events, parts
from catalog.clusters.generation import Generation
from catalog.display import browsing
from catalog.errors import Refusal
from catalog.models import Role


@extend_schema(tags=["clusters"])
class Clusters(DatasetView):
    @extend_schema(
        parameters=[shapes.ClusterQuerySerializer],
        responses=shapes.ClusterSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        """The clusters with two or more records."""
        asked = self.given(shapes.ClusterQuerySerializer)
        return _cluster_page(self, browsing.cluster_numbers(self.dataset, **asked))


@extend_schema(tags=["clusters"])
class NewPlaces(DatasetView):
    @extend_schema(
        parameters=[shapes.PlaceQuerySerializer],
        responses=shapes.ClusterSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        """The clusters, lone records too, with no record of the master list."""
        if not self.dataset.reference:
            raise Refusal("This dataset has no master list: set its `reference`.")
        asked = self.given(shapes.PlaceQuerySerializer)
        return _cluster_page(self, browsing.new_places(self.dataset, **asked))


def _cluster_page(view: DatasetView, numbers: Any) -> Response:
    page = browsing.views(view.dataset, view.paginate_queryset(numbers) or [])
    return view.get_paginated_response(shapes.ClusterSerializer(page, many=True).data)


@extend_schema(tags=["clusters"])
class Parts(DatasetView):
    pagination_class = None

    @extend_schema(responses=shapes.PartSerializer(many=True))
    def get(self, request: Request, name: str, id: int) -> Response:
        """A cluster's records in parts that are alike, the most doubtful first."""
        cluster = live_cluster(self.dataset, id)
        record = {member.record_id: member.record for member in cluster.members}
        found = [
            {"records": [record[pk] for pk in part.records], "score": part.score}
            for part in parts.divide(Generation.live(self.dataset), cluster.record_ids)
        ]
        return Response(shapes.PartSerializer(found, many=True).data)


@extend_schema(tags=["clusters"])
class OneCluster(DatasetView):
    @extend_schema(responses={200: shapes.ClusterSerializer, 302: None})
    def get(self, request: Request, name: str, id: int) -> HttpResponseBase:
        """A cluster of any size.

        An id that was absorbed redirects to the cluster that took it.
        """
        number = events.resolve(self.dataset, id)
        if number and number != id:
            return HttpResponseRedirect(reverse("api-cluster", args=[name, number]))
        if found := browsing.views(self.dataset, [number] if number else []):
            return Response(shapes.ClusterSerializer(found[0]).data)
        raise Http404


@extend_schema(tags=["clusters"])
class Confirm(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(
        request=shapes.ConfirmSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        stamp = self.given(shapes.ConfirmSerializer)["stamp"]
        return stored(
            request, corrections.confirm(self.dataset, author(request), id, stamp)
        )


@extend_schema(tags=["clusters"])
class Split(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(
        request=shapes.SplitSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        given = self.given(shapes.SplitSerializer)
        groups = [
            [records.find(self.dataset, **record).pk for record in group]
            for group in given["groups"]
        ]
        return stored(
            request,
            corrections.split(
                self.dataset, author(request), id, groups, given["stamp"]
            ),
        )


@extend_schema(tags=["clusters"])
class Merge(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(
        request=shapes.MergeSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        given = self.given(shapes.MergeSerializer)
        stamps = given["stamp"], given["other_stamp"]
        return stored(
            request,
            corrections.merge(
                self.dataset, author(request), id, int(given["other"]), *stamps
            ),
        )


@extend_schema(tags=["clusters"])
class TakeOut(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(
        request=shapes.TakeOutSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        given = self.given(shapes.TakeOutSerializer)
        record = records.find(self.dataset, **given["record"]).pk
        return stored(
            request,
            corrections.take_out(
                self.dataset, author(request), id, record, given["stamp"]
            ),
        )


@extend_schema(tags=["clusters"])
class Move(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(
        request=shapes.MoveSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        given = self.given(shapes.MoveSerializer)
        record, stamps = (
            records.find(self.dataset, **given["record"]).pk,
            (given["stamp"], given["other_stamp"]),
        )
        return stored(
            request,
            corrections.move(
                self.dataset, author(request), id, record, int(given["other"]), *stamps
            ),
        )


@extend_schema(tags=["clusters"])
class AddToMasterList(DatasetView):
    @extend_schema(
        request=shapes.ConfirmSerializer, responses={201: shapes.LabelSerializer}
    )
    def post(self, request: Request, name: str, id: int) -> Response:
        """Copy the cluster's fullest record into the master list, as a new place."""
        stamp = self.given(shapes.ConfirmSerializer)["stamp"]
        return stored(
            request, master_list.add(self.dataset, author(request), id, stamp)
        )
