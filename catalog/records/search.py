"""Finding records by the beginnings of their words, ignoring case and accents in any
script.

Text is cut into words here and not by the database, so SQLite (FTS5) and PostgreSQL
(GIN) find the same records whatever their locale. The migration `search_index` makes
both indexes.
"""

import re
from collections.abc import Iterable
from itertools import filterfalse

from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL

from catalog.models import Dataset, RecordVersion
from dedup_engine.values.text import plain, words

MOST_QUERY_WORDS = 24
# Together these keep a record within the megabyte that PostgreSQL can index.
LONGEST_WORD, MOST_RECORD_WORDS = 40, 6000

_NUMBER_IN_CODE = re.compile(r"(?<=[^\d ])\d{3,}")
_FIRST_UNSPACED_LETTER = "\u0e00"
_MATCHING = {
    "sqlite": (
        "SELECT rowid FROM catalog_search WHERE catalog_search MATCH %s",
        '"{}"*',
        " ",
    ),
    "postgresql": (
        "SELECT id FROM catalog_recordversion "
        "WHERE array_to_tsvector(string_to_array(search_text, ' ')) @@ %s::tsquery",
        "'{}':*",
        " & ",
    ),
}


def search(dataset: Dataset, query: str) -> QuerySet[RecordVersion]:
    """The current versions of the dataset's records, withdrawn ones too, that hold
    every word of `query`.

    A blank query narrows nothing, and one of punctuation alone finds nothing.
    """
    versions = RecordVersion.objects.current()
    if not query.strip():
        return versions.filter(record__dataset=dataset)
    wanted = _distinct(words(_plain(query)))[:MOST_QUERY_WORDS]
    if not wanted:
        return versions.none()
    sql, prefix, joint = _MATCHING[connection.vendor]
    found = versions.filter(
        pk__in=RawSQL(sql, [joint.join(map(prefix.format, wanted))])
    )
    # "+ 0" keeps SQLite from walking the whole dataset through that column's index,
    # instead of the few matches.
    return found.alias(owner=F("record__dataset_id") + 0).filter(owner=dataset.pk)


def searchable(values: Iterable[str]) -> str:
    """What a record version keeps as its `search_text`."""
    text = _plain(" ".join(values))
    found = words(text)
    found += _NUMBER_IN_CODE.findall(" ".join(filterfalse(str.isalpha, text.split())))
    if not text.isascii():
        # Scripts without spaces are cut into overlapping pairs, and the last character
        # begins none.
        found += [
            word[1]
            for word in found
            if len(word) == 2 and word >= _FIRST_UNSPACED_LETTER
        ]
    return " ".join(_distinct(found)[:MOST_RECORD_WORDS])


def _plain(text: str) -> str:
    # The underscore keeps "nil" or "NA" from being read as an empty cell.
    return plain(f"_ {text}")


def _distinct(found: list[str]) -> list[str]:
    if max(map(len, found), default=0) > LONGEST_WORD:
        found = [word[:LONGEST_WORD] for word in found]
    return list(dict.fromkeys(found))
