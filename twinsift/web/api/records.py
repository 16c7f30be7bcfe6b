"""Listing, importing and erasing records."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import record_changes
from catalog import datasets, records
from catalog.accounts.guards import signed_in
from catalog.api import serializers as shapes
from catalog.api.base import DatasetView
from catalog.datasets import access
from catalog.files.objects import sheet_from_objects
from catalog.files.reading import READING_OPTIONS
from catalog.files.sheet import Sheet
from catalog.imports import importing, reshaping, undoing, uploads
from catalog.models import Dataset, Import, Job, Membership, Record
from catalog.records import photos
from catalog.records.search import search

IMPORTED = {200: shapes.PreviewSerializer, 201: shapes.ImportSerializer}


class ImportingView(DatasetView):
    def admit(self, request: Request, name: str) -> None:
        # An admin's import may be what creates the dataset.
        if not (request.method == "POST" and access.may_create(request)):
            super().admit(request, name)

    def take(
        self, dataset: Dataset, sheet: Sheet, file_name: str, given: dict[str, Any]
    ) -> Response:
        dry_run, options = given.pop("dry_run"), importing.Options(**given)
        if dry_run:
            layout = importing.lay_out(dataset, sheet, file_name, options)
            return Response(
                shapes.PreviewSerializer(importing.preview(layout, options)).data
            )
        batch = record_changes.import_sheet(
            dataset.name, sheet, file_name, options, signed_in(self.request)
        )
        return Response(shapes.ImportSerializer(batch).data, status.HTTP_201_CREATED)


@extend_schema(tags=["records"])
class Imports(ImportingView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=shapes.ImportSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        return self.listed(
            self.dataset.imports.order_by("-pk"), shapes.ImportSerializer
        )

    @extend_schema(request=shapes.FileImportSerializer, responses=IMPORTED)
    def post(self, request: Request, name: str) -> Response:
        """Add and update records from a file.

        For an admin, it creates the dataset if need be.
        """
        given = self.given(shapes.FileImportSerializer)
        reading = {
            option: given.pop(option)
            for option in ("file", *READING_OPTIONS)
            if option in given
        }
        sheet = uploads.read_now(**reading)
        return self.take(datasets.find_or_new(name), sheet, reading["file"].name, given)


class ReshapingView(DatasetView):
    def reshape(self, change: Callable[..., Import], *arguments: object) -> Response:
        batch = record_changes.reshape(self.dataset, change, *arguments)
        return Response(shapes.ImportSerializer(batch).data)

    def by_name(self, change: Callable[..., Import]) -> Response:
        name = self.given(shapes.NameSerializer)["name"]
        return self.reshape(change, name, signed_in(self.request))


by_name = extend_schema(
    tags=["records"], request=shapes.NameSerializer, responses=shapes.ImportSerializer
)


class UndoImport(ReshapingView):
    @extend_schema(tags=["records"], request=None, responses=shapes.ImportSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Take back the last import. Answers stay."""
        return self.reshape(undoing.undo, id)


class RemoveSource(ReshapingView):
    @by_name
    def post(self, request: Request, name: str) -> Response:
        """Withdraw all of a source's records. It is undone like an import."""
        return self.by_name(reshaping.remove_source)


class Withdraw(ReshapingView):
    @extend_schema(
        tags=["records"],
        request=shapes.RecordIdsSerializer,
        responses=shapes.ImportSerializer,
    )
    def post(self, request: Request, name: str) -> Response:
        """They leave their clusters and the queue. It is undone like an import."""
        return self.reshape(reshaping.withdraw, _named(self), signed_in(request))


def _named(view: DatasetView) -> list[Record]:
    given = view.given(shapes.RecordIdsSerializer)
    return [records.find(view.dataset, key, given["source"]) for key in given["ids"]]


class RemoveColumn(ReshapingView):
    @by_name
    def post(self, request: Request, name: str) -> Response:
        """Take a column out of every record. It is undone like an import."""
        return self.by_name(reshaping.remove_column)


class MakeId(ReshapingView):
    @by_name
    def post(self, request: Request, name: str) -> Response:
        """Name the records by another column. They keep their answers."""
        return self.by_name(reshaping.make_id)


@extend_schema(tags=["records"])
class Records(ImportingView):
    @extend_schema(
        parameters=[shapes.RecordQuerySerializer],
        responses=shapes.ListedRecordSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        asked = self.given(shapes.RecordQuerySerializer)
        lookups = {"id": "record__key", "source": "record__source"}
        live = Membership.objects.filter(
            record=OuterRef("record"), generation=self.dataset.rows_generation
        )
        found = search(self.dataset, asked.pop("q")).filter(
            **{lookups[key]: asked[key] for key in asked}
        )
        pending = self.dataset.live_reviews.exclude(task=None)
        listed = found.select_related("record").annotate(
            cluster_id=Subquery(live.values("cluster")),
            pending=Exists(pending.filter(record=OuterRef("record"))),
        )
        return self.listed(listed.order_by("record_id"), shapes.ListedRecordSerializer)

    @extend_schema(request=shapes.RecordsImportSerializer, responses=IMPORTED)
    def post(self, request: Request, name: str) -> Response:
        """Add and update records, as with a file.

        Send values as strings to keep their spelling.
        """
        given = self.given(shapes.RecordsImportSerializer)
        dataset = datasets.find_or_new(name)
        sheet = sheet_from_objects(given.pop("records"), dataset.kinds)
        return self.take(dataset, sheet, "API", given)


@extend_schema(tags=["records"])
class Erasures(DatasetView):
    @extend_schema(
        request=shapes.RecordIdsSerializer, responses={202: shapes.JobSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Erase what records say, for good.

        The job is the run that clears them from the matcher's files.
        """
        with transaction.atomic():
            record_changes.erase(self.dataset, _named(self))
            return self.start(Job.Kind.RUN)


@extend_schema(tags=["records"])
class Photos(DatasetView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=shapes.PhotosSerializer, responses={201: shapes.PhotosSerializer}
    )
    def post(self, request: Request, name: str) -> Response:
        """Add the files that a photos column names."""
        file = self.given(shapes.PhotosSerializer)["file"]
        with uploads.on_disk(file) as archive:
            return Response(
                {"added": photos.add(self.dataset, archive, file.name)},
                status.HTTP_201_CREATED,
            )
