"""What a setup's settings may be: the same as the API takes."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from catalog.api.conventions import NamesField, refuse_unknown
from catalog.api.merged_records import RulesSerializer
from catalog.api.serializers import SettingsSerializer
from catalog.errors import Refusal
from catalog.files.decoding import find_flaw


class _Options(serializers.Serializer):
    stop_words = serializers.ListField(child=serializers.CharField(), required=False)
    keep_units = serializers.BooleanField(required=False)
    weights = serializers.DictField(
        child=serializers.FloatField(min_value=0), required=False
    )
    roles = serializers.DictField(child=serializers.CharField(), required=False)


class _Settings(SettingsSerializer):
    kinds = stop_words = keep_units = fetch_photos = geocode = None  # type: ignore[assignment]
    columns = serializers.ListField(child=NamesField(min_length=2, max_length=2))
    mappings = serializers.DictField(
        child=serializers.DictField(child=NamesField(min_length=1))
    )
    options = _Options()
    merge_rules = RulesSerializer(required=False)


NAMES = list(_Settings().get_fields())


def checked(settings: dict[str, Any]) -> dict[str, Any]:
    shape = _Settings(data=settings)
    try:
        refuse_unknown(shape, settings)
        shape.is_valid(raise_exception=True)
    except serializers.ValidationError as error:
        message = _("The setup has a setting that cannot be used: %(names)s.")
        raise Refusal(message % {"names": ", ".join(map(str, error.detail))}) from error
    if any(map(find_flaw, settings["mappings"])):
        raise Refusal(_("This is not a setup that Twinsift exported."))
    return shape.validated_data
