"""Matching records as they come."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import record_changes
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import RecordNameSerializer
from catalog.live import asking

MOST_MATCHES, MOST_RECORDS = 50, 100
RETRY_SECONDS = 5


class MatchQuestionSerializer(serializers.Serializer):
    record = serializers.DictField(
        required=False, help_text="Its columns, as in an import."
    )
    records = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        min_length=1,
        max_length=MOST_RECORDS,
        help_text="In place of `record`. The reply has `results`, in the same order.",
    )
    store = serializers.BooleanField(
        default=False, help_text="Add or update it, and put it in its cluster."
    )
    limit = serializers.IntegerField(default=5, min_value=1, max_value=MOST_MATCHES)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("record" in attrs) == ("records" in attrs):
            raise serializers.ValidationError("Give either `record` or `records`.")
        return attrs


class PlacedRecordSerializer(serializers.Serializer):
    id = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    cluster_id = serializers.CharField(allow_null=True)
    master = RecordNameSerializer(
        allow_null=True, help_text="The master list's record in its cluster."
    )


class StoredRecordSerializer(PlacedRecordSerializer):
    pending = serializers.BooleanField(
        help_text="A person has been asked. The feed reports what they decide."
    )


class MatchSerializer(PlacedRecordSerializer):
    score = serializers.FloatField()
    verdict = serializers.CharField(
        allow_null=True, help_text="same or different, if people have settled the pair."
    )
    reasons_for = serializers.ListField(child=serializers.CharField())
    reasons_against = serializers.ListField(child=serializers.CharField())


class MatchesSerializer(serializers.Serializer):
    record = StoredRecordSerializer(
        allow_null=True, help_text="Null unless it was stored."
    )
    run = serializers.IntegerField(allow_null=True)
    threshold = serializers.FloatField(allow_null=True)
    matches = MatchSerializer(
        many=True,
        allow_null=True,
        help_text="Best first, also those below the threshold.",
    )
    detail = serializers.CharField(source="problem", help_text="Why `matches` is null.")


class BatchMatchesSerializer(serializers.Serializer):
    results = MatchesSerializer(many=True)


_REPLY = PolymorphicProxySerializer(
    "MatchReply", [MatchesSerializer, BatchMatchesSerializer], None
)


@extend_schema(tags=["records"])
class Match(DatasetView):
    @extend_schema(
        request=MatchQuestionSerializer,
        responses=dict.fromkeys((200, 202, 503), _REPLY),
    )
    def post(self, request: Request, name: str) -> Response:
        """Records' best matches, with reasons. 202: they are stored, and will be
        matched. 503: try again.
        """
        given, dataset = self.given(MatchQuestionSerializer), self.dataset
        sent, is_stored = given.get("records") or [given["record"]], given["store"]
        sheets, questions = asking.read(dataset, sent, is_stored)
        if is_stored:
            record_changes.store_for_matching(dataset, sheets, signed_in(request))
        outcomes = asking.match(dataset, questions, is_stored, given["limit"])
        stored = [one.record for one in outcomes if one.record]
        reviews = dataset.live_reviews.filter(record__in=[one["pk"] for one in stored])
        pending = set(reviews.exclude(task=None).values_list("record", flat=True))
        for record in stored:
            record["pending"] = record["pk"] in pending
        results = MatchesSerializer(outcomes, many=True).data
        body = {"results": results} if "records" in given else results[0]
        if not any(one.problem for one in outcomes):
            return Response(body)
        if stored:
            return Response(body, status.HTTP_202_ACCEPTED)
        return Response(
            body,
            status.HTTP_503_SERVICE_UNAVAILABLE,
            headers={"Retry-After": str(RETRY_SECONDS)},
        )
