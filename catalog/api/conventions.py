"""How every call reads its body and pages its lists. The settings name these."""

import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework import pagination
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
