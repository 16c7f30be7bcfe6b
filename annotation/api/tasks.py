"""Listing, leasing and queueing tasks."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import queue
from annotation.answers.label_files import task_table
from annotation.api import serializers as shapes
from annotation.models import Task
from annotation.queue import leases, review
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.exporting import download
from catalog.models import Role


def _with_records(tasks: Sequence[Task]) -> Any:
    versions = records.current_versions(
        record for task in tasks for record in task.record_ids
    )
    return shapes.TaskSerializer(tasks, many=True, context={"versions": versions}).data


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
