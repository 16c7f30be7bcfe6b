"""How every call reads its body and pages its lists. The settings name these."""

import io
import json
from collections.abc import Mapping
from typing import IO, Any

from django.utils.translation import gettext as _
from rest_framework import pagination, serializers
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser


class TextJSONParser(JSONParser):
    """JSON can spell half of a character, which no database can store and no reply can
    quote.
    """

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        try:
            data = super().parse(stream, media_type, parser_context)
            json.dumps(data, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise ParseError(
                "The JSON holds half of a surrogate pair, which is not text."
            ) from error
        except RecursionError as error:
            raise ParseError("The JSON is nested too deeply.") from error
        return data


class Pages(pagination.PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def refuse_unknown(shape: Any, data: object, *allowed: str) -> None:
    """A misspelt field would otherwise be ignored. Nested ones are checked too."""
    if isinstance(data, list) and hasattr(shape, "child"):
        for item in data:
            refuse_unknown(shape.child, item)
    elif isinstance(data, Mapping) and isinstance(shape, serializers.Serializer):
        known = {
            name: field for name, field in shape.fields.items() if not field.read_only
        }
        for name in data:
            if name in known:
                refuse_unknown(known[name], data[name])
            elif name not in allowed:
                message = _("There is no such field. Fields: %(names)s.")
                raise serializers.ValidationError(
                    {name: [message % {"names": ", ".join(known)}]}
                )


class ObjectField(serializers.DictField):
    """Beside a file, where there are only texts, it is given as JSON."""

    def get_value(self, dictionary: Mapping[str, Any]) -> Any:
        return dictionary.get(str(self.field_name), serializers.empty)

    def to_internal_value(self, data: Any) -> dict[Any, Any]:
        if isinstance(data, str):
            try:
                data = TextJSONParser().parse(io.BytesIO(data.encode()))
            except ParseError as error:
                raise serializers.ValidationError(error.detail) from error
        found = super().to_internal_value(data)
        for key in found:
            serializers.CharField(allow_blank=True).run_validation(key)
        return found


class NamesField(serializers.ListField):
    """One name may stand without brackets."""

    child = serializers.CharField(allow_blank=True)

    def to_internal_value(self, data: Any) -> list[Any]:
        return super().to_internal_value([data] if isinstance(data, str) else data)
