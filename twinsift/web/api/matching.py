"""Matching one record."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import record_changes
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.live import asking

MOST_MATCHES = 50
RETRY_SECONDS = 5


class MatchQuestionSerializer(serializers.Serializer):
    record = serializers.DictField(help_text="Its columns, as in an import.")
    store = serializers.BooleanField(
        default=False, help_text="Add or update it, and put it in its cluster."
    )
    limit = serializers.IntegerField(default=5, min_value=1, max_value=MOST_MATCHES)


class PlacedRecordSerializer(serializers.Serializer):
    id = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    cluster_id = serializers.CharField(allow_null=True)


class MatchSerializer(PlacedRecordSerializer):
    score = serializers.FloatField()
    verdict = serializers.CharField(
        allow_null=True, help_text="same or different, if people have settled the pair."
    )
    reasons_for = serializers.ListField(child=serializers.CharField())
    reasons_against = serializers.ListField(child=serializers.CharField())


class MatchesSerializer(serializers.Serializer):
    record = PlacedRecordSerializer(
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


@extend_schema(tags=["records"])
class Match(DatasetView):
    @extend_schema(
        request=MatchQuestionSerializer,
        responses=dict.fromkeys((200, 202, 503), MatchesSerializer),
    )
    def post(self, request: Request, name: str) -> Response:
        """A record's best matches, with reasons. 202: it is stored, and will be
        matched. 503: try again.
        """
        given = self.given(MatchQuestionSerializer)
        question = asking.read(self.dataset, given["record"], given["store"])
        if question.is_stored:
            record_changes.store_for_matching(
                self.dataset, question.sheet, signed_in(request)
            )
        outcome = asking.match(self.dataset, question, given["limit"])
        body = MatchesSerializer(outcome).data
        if not outcome.problem:
            return Response(body)
        if outcome.record:
            return Response(body, status.HTTP_202_ACCEPTED)
        return Response(
            body,
            status.HTTP_503_SERVICE_UNAVAILABLE,
            headers={"Retry-After": str(RETRY_SECONDS)},
        )
