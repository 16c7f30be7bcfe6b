"""The calls of crawlers."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import DatasetView
from catalog.crawls import admissions
from catalog.crawls.flagged import flagged_addresses
from catalog.crawls.models import LONGEST_CRAWL
from catalog.imports.identity import LONGEST_SOURCE

MOST_URLS, LONGEST_URL = 1000, 8000


class CrawlSerializer(serializers.Serializer):
    source = serializers.CharField(  # type: ignore[assignment]  # a serializer has an attribute of this name
        max_length=LONGEST_SOURCE,
        allow_blank=True,
        default="",
        help_text="The supplier, as in its records.",
    )
    crawl = serializers.CharField(
        max_length=LONGEST_CRAWL, help_text="Any name for one pass, such as its date."
    )


class BatchSerializer(CrawlSerializer):
    urls = serializers.ListField(
        child=serializers.CharField(
            max_length=LONGEST_URL, allow_blank=True, trim_whitespace=False
        ),
        max_length=MOST_URLS,
    )


class AdmittedSerializer(serializers.Serializer):
    fetch = serializers.ListField(
        child=serializers.CharField(), help_text="Yours to fetch."
    )
    seen = serializers.ListField(
        child=serializers.CharField(), help_text="Already admitted in this crawl."
    )
    invalid = serializers.ListField(
        child=serializers.CharField(), help_text="Not web addresses."
    )


class AddressCountSerializer(serializers.Serializer):
    addresses = serializers.IntegerField(
        help_text="How many addresses the call changed."
    )


class FlaggedQuerySerializer(serializers.Serializer):
    source = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]


class FlaggedAddressSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    id = serializers.CharField()
    url = serializers.CharField()


class CrawlView(DatasetView):
    def crawl(self, given: dict[str, Any]) -> admissions.Crawl:
        return admissions.Crawl(self.dataset, given["source"], given["crawl"])


@extend_schema(tags=["crawls"])
class Admit(CrawlView):
    @extend_schema(request=BatchSerializer, responses=AdmittedSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Ask which addresses to fetch.

        In one crawl, each canonical address is given to one crawler, once.
        """
        given = self.given(BatchSerializer)
        return Response(
            AdmittedSerializer(admissions.admit(self.crawl(given), given["urls"])).data
        )


@extend_schema(tags=["crawls"])
class Failures(CrawlView):
    @extend_schema(request=BatchSerializer, responses=AddressCountSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Report addresses that could not be fetched, to have them admitted again."""
        given = self.given(BatchSerializer)
        return Response(
            {"addresses": admissions.report_failures(self.crawl(given), given["urls"])}
        )


@extend_schema(tags=["crawls"])
class Forget(CrawlView):
    @extend_schema(request=CrawlSerializer, responses=AddressCountSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Drop what is remembered of a finished crawl. Its records stay."""
        return Response(
            {"addresses": admissions.forget(self.crawl(self.given(CrawlSerializer)))}
        )


@extend_schema(tags=["crawls"])
class Flagged(DatasetView):
    @extend_schema(
        parameters=[FlaggedQuerySerializer],
        responses=FlaggedAddressSerializer(many=True),
    )
    def get(self, request: Request, name: str) -> Response:
        """The addresses at which the live run found a stub in place of a product."""
        source = self.given(FlaggedQuerySerializer).get("source")
        return self.listed(
            flagged_addresses(self.dataset.live_run, source), FlaggedAddressSerializer
        )
