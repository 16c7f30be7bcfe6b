"""What befell clusters and records, in order."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import DatasetView
from catalog.api.conventions import Pages
from catalog.api.serializers import RecordNameSerializer
from catalog.clusters import events
from catalog.models import ClusterEvent


class FeedQuerySerializer(serializers.Serializer):
    cursor = serializers.RegexField(
        r"^([0-9]{1,18}|now)$",
        default="0",
        help_text="From the last reply; `now` skips what has happened so far.",
    )
    page_size = serializers.IntegerField(
        min_value=1, max_value=Pages.max_page_size, default=Pages.page_size
    )


class EventSerializer(serializers.ModelSerializer):
    cursor = serializers.CharField(source="pk")
    origin = serializers.CharField(
        help_text="The cluster that records left. After a merge, it redirects."
    )
    target = serializers.CharField(
        help_text="The cluster that they joined. Of one record, both are its cluster."
    )
    record = RecordNameSerializer(
        allow_null=True, help_text="Null in a merge or split."
    )
    master = RecordNameSerializer(
        allow_null=True, help_text="Of a decided record: its record of the master list."
    )
    run = serializers.IntegerField(
        source="generation", help_text="The live run; 0 before the first."
    )

    class Meta:
        model = ClusterEvent
        fields = [
            "cursor",
            "kind",
            "origin",
            "target",
            "record",
            "master",
            "run",
            "created_at",
        ]


class FeedSerializer(serializers.Serializer):
    events = EventSerializer(many=True)
    cursor = serializers.CharField(
        help_text="Keep it, and send it with the next request."
    )
    more = serializers.BooleanField()


@extend_schema(tags=["clusters"])
class Feed(DatasetView):
    @extend_schema(parameters=[FeedQuerySerializer], responses=FeedSerializer)
    def get(self, request: Request, name: str) -> Response:
        """Merges, splits and changes to records, in the order they happened."""
        asked = self.given(FeedQuerySerializer)
        cursor = None if asked["cursor"] == "now" else int(asked["cursor"])
        return Response(
            FeedSerializer(events.feed(self.dataset, cursor, asked["page_size"])).data
        )
