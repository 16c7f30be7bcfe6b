from rest_framework import serializers

from catalog.rows import LONGEST_SOURCE
from crawls.models import LONGEST_CRAWL

MOST_URLS, LONGEST_URL = 1000, 8000


class CrawlSerializer(serializers.Serializer):
    source = serializers.CharField(  # type: ignore[assignment]  # a serializer has an attribute of this name
        max_length=LONGEST_SOURCE, allow_blank=True, default="", help_text="The supplier, as in its records."
    )
    crawl = serializers.CharField(max_length=LONGEST_CRAWL, help_text="Any name for one pass, such as its date.")


class BatchSerializer(CrawlSerializer):
    urls = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_URL, allow_blank=True, trim_whitespace=False),
        max_length=MOST_URLS,
    )


class AdmittedSerializer(serializers.Serializer):
    fetch = serializers.ListField(child=serializers.CharField(), help_text="Yours to fetch.")
    seen = serializers.ListField(child=serializers.CharField(), help_text="Already admitted in this crawl.")
    invalid = serializers.ListField(child=serializers.CharField(), help_text="Not web addresses.")


class AddressCountSerializer(serializers.Serializer):
    addresses = serializers.IntegerField(help_text="How many addresses the call changed.")


class FlaggedQuerySerializer(serializers.Serializer):
    source = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]


class FlaggedAddressSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    id = serializers.CharField()
    url = serializers.CharField()
