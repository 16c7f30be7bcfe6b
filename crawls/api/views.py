from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import DatasetView
from crawls import admissions
from crawls.api import serializers as shapes
from crawls.flagged import flagged_addresses


class CrawlView(DatasetView):
    def crawl(self, given: dict[str, Any]) -> admissions.Crawl:
        return admissions.Crawl(self.dataset, given["source"], given["crawl"])


@extend_schema(tags=["crawls"])
class Admit(CrawlView):
    @extend_schema(request=shapes.BatchSerializer, responses=shapes.AdmittedSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Ask which addresses to fetch. In one crawl, each canonical address is given to one crawler, once."""
        given = self.given(shapes.BatchSerializer)
        return Response(shapes.AdmittedSerializer(admissions.admit(self.crawl(given), given["urls"])).data)


@extend_schema(tags=["crawls"])
class Failures(CrawlView):
    @extend_schema(request=shapes.BatchSerializer, responses=shapes.AddressCountSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Report addresses that could not be fetched, so that they are admitted again."""
        given = self.given(shapes.BatchSerializer)
        return Response({"addresses": admissions.report_failures(self.crawl(given), given["urls"])})


@extend_schema(tags=["crawls"])
class Forget(CrawlView):
    @extend_schema(request=shapes.CrawlSerializer, responses=shapes.AddressCountSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Drop what is remembered of a finished crawl. Its records stay."""
        return Response({"addresses": admissions.forget(self.crawl(self.given(shapes.CrawlSerializer)))})


@extend_schema(tags=["crawls"])
class Flagged(DatasetView):
    @extend_schema(parameters=[shapes.FlaggedQuerySerializer], responses=shapes.FlaggedAddressSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """The addresses at which the live run found a stub in place of a product."""
        source = self.given(shapes.FlaggedQuerySerializer).get("source")
        return self.listed(flagged_addresses(self.dataset.live_run, source), shapes.FlaggedAddressSerializer)
