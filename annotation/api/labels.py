"""Giving, listing and undoing answers."""

from dataclasses import replace

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.answers import judgements, undoing
from annotation.answers.label_files import import_labels
from annotation.api import serializers as shapes
from annotation.models import Judgement
from annotation.queue import leases
from annotation.views.base import require_own, visible_judgements
from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import FileSerializer
from catalog.datasets import access
from catalog.imports import uploads
from catalog.models import Role


def author(request: Request) -> judgements.Author:
    return judgements.Author(
        signed_in(request),
        Judgement.Channel.API if request.auth else Judgement.Channel.PAGE,
    )


def stored(request: Request, judgement: Judgement, is_new: bool = True) -> Response:
    return Response(
        shapes.LabelSerializer(judgement, context={"request": request}).data,
        status.HTTP_201_CREATED if is_new else status.HTTP_200_OK,
    )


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
        return stored(request, *give(self.dataset, author(request), answer))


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
            uploads.read_now(**self.given(FileSerializer)),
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
        return stored(request, judgement, is_new=False)
