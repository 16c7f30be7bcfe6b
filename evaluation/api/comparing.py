"""Adopting another tool's clusters, comparing runs, and scoring against the truth."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import FileSerializer, JobSerializer
from catalog.files.sheet import Sheet
from catalog.imports import uploads
from catalog.models import Job
from catalog.runs import adopting
from evaluation import audits, comparisons, scoring
from evaluation.models import RunComparison


class GroupingSerializer(FileSerializer):
    id_column = serializers.CharField(default="", allow_blank=True)
    group_column = serializers.CharField(default="", allow_blank=True)


class ScoreSerializer(serializers.Serializer):
    run = serializers.IntegerField()
    records = serializers.IntegerField()
    records_without_truth = serializers.IntegerField(help_text="These are left out.")
    merged_pairs = serializers.IntegerField()
    true_pairs = serializers.IntegerField()
    false_merges = serializers.IntegerField()
    misses = serializers.IntegerField()
    precision = serializers.FloatField(allow_null=True)
    recall = serializers.FloatField(allow_null=True)
    f1 = serializers.FloatField(allow_null=True)
    bcubed_precision = serializers.FloatField()
    bcubed_recall = serializers.FloatField()
    bcubed_f1 = serializers.FloatField()


class RunPairSerializer(serializers.Serializer):
    first = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    second = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


class PairChangeSerializer(serializers.Serializer):
    estimate = serializers.FloatField(help_text="Pairs, the second run less the first.")
    low = serializers.FloatField()
    high = serializers.FloatField()


class RunComparisonSerializer(RunPairSerializer):
    id = serializers.CharField()
    only_first = serializers.IntegerField(help_text="The pairs that only it merges.")
    only_second = serializers.IntegerField()
    labels = serializers.IntegerField()
    questions_left = serializers.IntegerField(help_text="In this round.")
    verdict = serializers.CharField(
        help_text="On the second run: open, better, worse, undecided or equal."
    )
    false_merges = PairChangeSerializer()
    misses = PairChangeSerializer()
    errors = PairChangeSerializer()  # type: ignore[assignment]


class GroupingView(DatasetView):
    parser_classes = [MultiPartParser]

    def read(self) -> tuple[Sheet, str, dict[str, str]]:
        """The file, its name, and the columns that the caller named."""
        given = self.given(GroupingSerializer)
        columns = {name: given.pop(name) for name in ("id_column", "group_column")}
        sheet = uploads.read_now(**given)
        return sheet, given["file"].name, columns


@extend_schema(tags=["runs"])
class Adopt(GroupingView):
    @extend_schema(request=GroupingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Publish another tool's clusters as a run."""
        sheet, file_name, columns = self.read()
        arguments = adopting.prepare(self.dataset, sheet, file_name, **columns)
        return self.start(Job.Kind.ADOPT, **arguments)


@extend_schema(tags=["reports"])
class Score(GroupingView):
    @extend_schema(request=GroupingSerializer, responses=ScoreSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Exact figures of the live clusters against known truth. Nothing is stored."""
        sheet, _file_name, columns = self.read()
        found = scoring.score(self.dataset, sheet, **columns)
        return Response(ScoreSerializer(found).data)


class ComparisonView(DatasetView):
    def described(self, *some: RunComparison) -> Any:
        slips = audits.slips(self.dataset)
        facts = [comparisons.describe(one, slips) for one in some]
        return RunComparisonSerializer(facts, many=True).data


@extend_schema(tags=["reports"])
class Comparisons(ComparisonView):
    @extend_schema(responses=RunComparisonSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        page = self.paginate_queryset(comparisons.newest_first(self.dataset)) or []
        return self.get_paginated_response(self.described(*page))

    @extend_schema(request=RunPairSerializer, responses={201: RunComparisonSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Queue `compare` tasks about the pairs on which two runs differ."""
        runs = self.given(RunPairSerializer)
        comparison = comparisons.start(self.dataset, **runs, user=signed_in(request))
        return Response(self.described(comparison)[0], status.HTTP_201_CREATED)


@extend_schema(tags=["reports"])
class StopComparison(ComparisonView):
    @extend_schema(request=None, responses=RunComparisonSerializer)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Ask no more of its questions."""
        comparisons.stop(found := get_object_or_404(self.dataset.comparisons, pk=id))
        return Response(self.described(found)[0])
