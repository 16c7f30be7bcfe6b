from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.http import Http404, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import corrections, queue
from annotation.answers import judgements, undoing
from annotation.answers.label_files import import_labels, task_table
from annotation.api import serializers as shapes
from annotation.corrections import master_list
from annotation.models import Judgement, Task
from annotation.queue import leases, review
from annotation.views.base import require_own, visible_judgements
from annotation.views.clusters import live_cluster
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import FileSerializer
from catalog.clusters import events, parts
from catalog.clusters.generation import Generation
from catalog.datasets import access
from catalog.display import browsing
from catalog.errors import Refusal
from catalog.exporting import download
from catalog.imports import uploads
from catalog.models import Role


def _author(request: Request) -> judgements.Author:
    return judgements.Author(
        signed_in(request),
        Judgement.Channel.API if request.auth else Judgement.Channel.PAGE,
    )


def _stored(request: Request, judgement: Judgement, is_new: bool = True) -> Response:
    return Response(
        shapes.LabelSerializer(judgement, context={"request": request}).data,
        status.HTTP_201_CREATED if is_new else status.HTTP_200_OK,
    )


def _with_records(tasks: Sequence[Task]) -> Any:
    versions = records.current_versions(
        record for task in tasks for record in task.record_ids
    )
    return shapes.TaskSerializer(tasks, many=True, context={"versions": versions}).data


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
        return _stored(
            request, corrections.confirm(self.dataset, _author(request), id, stamp)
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
        return _stored(
            request,
            corrections.split(
                self.dataset, _author(request), id, groups, given["stamp"]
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
        return _stored(
            request,
            corrections.merge(
                self.dataset, _author(request), id, int(given["other"]), *stamps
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
        return _stored(
            request,
            corrections.take_out(
                self.dataset, _author(request), id, record, given["stamp"]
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
        return _stored(
            request,
            corrections.move(
                self.dataset, _author(request), id, record, int(given["other"]), *stamps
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
        return _stored(
            request, master_list.add(self.dataset, _author(request), id, stamp)
        )


@extend_schema(tags=["tasks"])
class Tasks(DatasetView):
    needs = {"GET": Role.MODERATOR}

    @extend_schema(
        parameters=[shapes.TaskQuerySerializer],
        responses=shapes.TaskSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        """The open tasks, in serving order."""
        tasks = queue.open_tasks(self.dataset, **self.given(shapes.TaskQuerySerializer))
        return self.get_paginated_response(
            _with_records(self.paginate_queryset(tasks) or [])
        )


@extend_schema(tags=["tasks"])
class TaskFile(DatasetView):
    needs = {"GET": Role.MODERATOR}

    @extend_schema(
        parameters=[shapes.TaskFileSerializer],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The open pairs as a spreadsheet, to fill in and post to labels/import/."""
        file_type = self.given(shapes.TaskFileSerializer)["type"]
        return download(f"{name}-tasks", file_type, *task_table(self.dataset))


@extend_schema(tags=["tasks"])
class ReviewTasks(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(request=None, responses=shapes.QueuedSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Queue for review what is most in doubt now, as each run does."""
        return Response({"queued": review.renew(self.dataset)})


@extend_schema(tags=["tasks"])
class ReleaseTasks(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, name: str) -> Response:
        """Give up the tasks that you hold."""
        leases.release(self.dataset, signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(tags=["tasks"])
class LeaseTasks(DatasetView):
    needs = {"POST": Role.MODERATOR}
    pagination_class = None

    @extend_schema(
        request=shapes.LeaseSerializer, responses=shapes.TaskSerializer(many=True)
    )
    def post(self, request: Request, name: str) -> Response:
        """Your next tasks. Nobody else is given them for ten minutes."""
        tasks = leases.lease(
            self.dataset, signed_in(request), **self.given(shapes.LeaseSerializer)
        )
        return Response(_with_records(tasks))


@extend_schema(tags=["labels"])
class Labels(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(responses=shapes.LabelSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """Every answer and correction, oldest first, with those that were undone."""
        labels = (
            visible_judgements(request._request, self.dataset)
            .prefetch_related("records")
            .order_by("pk")
        )
        return self.listed(labels, shapes.LabelSerializer)

    @extend_schema(
        request=shapes.NewLabelSerializer,
        responses=dict.fromkeys((200, 201), shapes.LabelSerializer),
    )
    def post(self, request: Request, name: str) -> Response:
        """Answer a task, or label any pair.

        An answer given before comes back with 200.
        """
        given = self.given(shapes.NewLabelSerializer)
        task = (
            get_object_or_404(self.dataset.tasks, token=given["task"])
            if "task" in given
            else None
        )
        sides = ("left", "right")
        about = (
            task.record_ids
            if task
            else [records.find(self.dataset, **given[side]).pk for side in sides]
        )
        if given["ruling"]:
            access.require(request._request, Role.LEAD)
        answer = replace(
            judgements.Answer.sent(task or about, given),
            matches=[
                records.find(self.dataset, **match).pk for match in given["matches"]
            ],
            is_ruling=given["ruling"],
        )
        give = judgements.change if given["change"] else judgements.answer
        return _stored(request, *give(self.dataset, _author(request), answer))


@extend_schema(tags=["labels"])
class LabelsForLead(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=shapes.LabelSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The answers that wait for a lead: held, unsure, flagged, or skipped twice.

        A `ruling` settles one.
        """
        labels = (
            visible_judgements(request._request, self.dataset)
            .for_lead()
            .prefetch_related("records")
        )
        return self.listed(labels.order_by("pk"), shapes.LabelSerializer)


@extend_schema(tags=["labels"])
class ImportLabels(DatasetView):
    needs = {"POST": Role.MODERATOR}
    parser_classes = [MultiPartParser]

    @extend_schema(request=FileSerializer, responses=shapes.LabelImportSerializer)
    def post(self, request: Request, name: str) -> Response:
        user = signed_in(request)
        outcome = import_labels(
            self.dataset,
            uploads.read_now(user=user, **self.given(FileSerializer)),
            user,
        )
        return Response(shapes.LabelImportSerializer(outcome).data)


@extend_schema(tags=["labels"])
class Undo(DatasetView):
    needs = {"POST": Role.MODERATOR}

    @extend_schema(request=shapes.UndoSerializer, responses=shapes.LabelSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        judgement = get_object_or_404(self.dataset.judgements, pk=id)
        require_own(request._request, judgement)
        keep_task = self.given(shapes.UndoSerializer)["keep_task"]
        with transaction.atomic():
            undoing.undo(self.dataset, judgement, signed_in(request))
            if keep_task and judgement.task:
                leases.keep(judgement.task, signed_in(request))
        return _stored(request, judgement, is_new=False)
