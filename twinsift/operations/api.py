"""The daily pipeline's steps, for a scheduler of the user's own."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import DatasetView
from catalog.api.serializers import JobSerializer
from catalog.models import Job, Role
from twinsift.operations import daily
from twinsift.operations.models import InboxFile, Report


class InboxFileSerializer(serializers.ModelSerializer):
    class Meta:
        model = InboxFile
        fields = ["name", "size", "digest", "refusal", "created_at"]


class DailyReportSerializer(serializers.ModelSerializer):
    content = serializers.DictField()

    class Meta:
        model = Report
        fields = ["content", "created_at"]


class PipelineSerializer(serializers.Serializer):
    needs_run = serializers.BooleanField(
        help_text="The records, settings or model have changed since the live run."
    )


@extend_schema(tags=["pipeline"])
class Pipeline(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=PipelineSerializer)
    def get(self, request: Request, name: str) -> Response:
        """For a scheduler of your own: whether a run would change anything."""
        return Response({"needs_run": daily.wants_run(self.dataset)})


@extend_schema(tags=["pipeline"])
class Inbox(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=InboxFileSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The files that were taken, newest first."""
        return self.listed(
            self.dataset.inbox_files.order_by("-pk"), InboxFileSerializer
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Load the new files of the dataset's inbox folder."""
        return self.start(Job.Kind.LOAD)


@extend_schema(tags=["pipeline"])
class DailyReports(DatasetView):
    needs = Role.LEAD

    @extend_schema(responses=DailyReportSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """Newest first."""
        return self.listed(
            self.dataset.daily_reports.order_by("-pk"), DailyReportSerializer
        )

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Look for incidents, send their alerts, and keep a report."""
        return self.start(Job.Kind.REPORT)


urlpatterns = [
    path("pipeline/", Pipeline.as_view()),
    path("inbox/", Inbox.as_view()),
    path("daily-reports/", DailyReports.as_view()),
]
