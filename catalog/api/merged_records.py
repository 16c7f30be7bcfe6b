"""One record for each cluster."""

from dataclasses import asdict

from django.http import Http404, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import records
from catalog.accounts.guards import signed_in
from catalog.api.base import DatasetView
from catalog.api.serializers import RecordNameSerializer
from catalog.clusters import events, merged_records
from catalog.clusters.merge_rules import REPRESENTATIVE, RecordRule, Rules, ValueRule
from catalog.clusters.merged_records import MergedRecord
from catalog.models import Role


class MergedRecordSerializer(serializers.Serializer):
    cluster_id = serializers.CharField(source="cluster")
    representative = RecordNameSerializer()
    records = RecordNameSerializer(source="members", many=True)
    values = serializers.DictField(
        child=serializers.CharField(), help_text="As typed; empty cells are left out."
    )
    origins = serializers.SerializerMethodField(
        help_text="The values that are not the representative's, by column."
    )
    picked = serializers.SerializerMethodField(
        help_text='Columns that a moderator chose; "" is the representative.'
    )

    @extend_schema_field(serializers.DictField(child=RecordNameSerializer()))
    def get_origins(self, merged: MergedRecord) -> dict[str, object]:
        others = {
            name: member
            for name, member in merged.origins.items()
            if member != merged.representative
        }
        return {
            name: {"id": member.key, "source": member.source}
            for name, member in others.items()
        }

    def get_picked(self, merged: MergedRecord) -> list[str]:
        return sorted(merged.picks)


class PickSerializer(serializers.Serializer):
    column = serializers.CharField(
        default=REPRESENTATIVE,
        allow_blank=True,
        trim_whitespace=False,
        help_text="Left out for the representative.",
    )
    record = RecordNameSerializer(
        allow_null=True, help_text="Null goes back to the rules."
    )


class RulesSerializer(serializers.Serializer):
    representative = serializers.ChoiceField(
        RecordRule.values, default=Rules.representative
    )
    sources = serializers.ListField(
        child=serializers.CharField(), default=list, max_length=1000
    )
    date_column = serializers.CharField(
        default="", allow_blank=True, help_text="Blank for the first of that kind."
    )
    price_column = serializers.CharField(
        default="", allow_blank=True, help_text="Likewise."
    )
    columns = serializers.DictField(
        child=serializers.ChoiceField(RecordRule.values + ValueRule.values),
        default=dict,
    )


@extend_schema(tags=["merged records"])
class MergedRecords(DatasetView):
    @extend_schema(
        operation_id="datasets_merged_records_list",
        responses=MergedRecordSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        """One for each cluster, lone records too."""
        live = self.dataset.live_memberships
        numbers = self.paginate_queryset(
            live.order_by("cluster").values_list("cluster", flat=True).distinct()
        )
        page = list(merged_records.merged(self.dataset, numbers or []))
        return self.get_paginated_response(MergedRecordSerializer(page, many=True).data)


@extend_schema(tags=["merged records"])
class OneMergedRecord(DatasetView):
    needs = {"PATCH": Role.MODERATOR}

    @extend_schema(responses={200: MergedRecordSerializer, 302: None})
    def get(self, request: Request, name: str, id: int) -> HttpResponseBase:
        """An id that was absorbed redirects to the cluster that took it."""
        number = events.resolve(self.dataset, id)
        if number and number != id:
            return HttpResponseRedirect(
                reverse("api-merged-record", args=[name, number])
            )
        if found := list(
            merged_records.merged(self.dataset, [number] if number else [])
        ):
            return Response(MergedRecordSerializer(found[0]).data)
        raise Http404

    @extend_schema(request=PickSerializer, responses=MergedRecordSerializer)
    def patch(self, request: Request, name: str, id: int) -> HttpResponseBase:
        """Pick the representative, or the record that gives one column's value."""
        given = self.given(PickSerializer)
        record = given["record"] and records.find(self.dataset, **given["record"]).pk
        merged_records.pick(
            self.dataset, signed_in(request), id, given["column"], record
        )
        return self.get(request, name, id)


@extend_schema(
    tags=["merged records"], request=RulesSerializer, responses=RulesSerializer
)
class MergeRules(DatasetView):
    def get(self, request: Request, name: str) -> Response:
        return Response(asdict(merged_records.rules_of(self.dataset)))

    def put(self, request: Request, name: str) -> Response:
        """Replace the rules. They apply at once."""
        merged_records.set_rules(self.dataset, Rules(**self.given(RulesSerializer)))
        return self.get(request, name)
