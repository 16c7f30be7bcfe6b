"""Giving each row of a file its identity."""

import hashlib
import json
import re
from collections import Counter
from functools import cache
from itertools import pairwise

from django.utils.translation import gettext as _

from catalog.datasets.columns import IMPORTED_CLUSTER_ID
from catalog.errors import Refusal
from catalog.imports.layout import Layout
from catalog.models import Dataset, Record
from catalog.models.datasets import ID

# Both go into one database index, whose entries are limited in size.
LONGEST_ID, LONGEST_SOURCE = 500, 100


def identify(layout: Layout) -> list[tuple[str, str, int]]:
    """Each row's source, id and place, ordered so that the order in the file changes
    nothing.
    """
    lines, found, occurrences = layout.sheet.lines, [], Counter[str]()
    places = {
        source: [*map(layout.headers.index, layout.headers_of(ID, source))]
        for source in layout.sources
    }
    had_ids = cache(lambda source: has_ids(layout.dataset, source))
    for at, row in enumerate(layout.sheet.rows):
        source = layout.source_of(row)
        key = next(filter(None, (row[place].strip() for place in places[source])), "")
        # An export has the id column also for the sources that came without one.
        if not key and (not places[source] or had_ids(source) is False):
            digest = _digest(layout.cells_of(row))
            occurrences[digest] += 1
            key = f"h{digest}-{occurrences[digest]}"
        _check(lines[at], source, key)
        found.append((source, key, at))
    found.sort()
    for earlier, (source, key, at) in pairwise(found):
        if earlier[:2] == (source, key):
            raise Refusal(
                _(
                    "Row %(line)s repeats the id “%(id)s” of row %(earlier)s. An id "
                    "may occur once in each source."
                )
                % {"line": lines[at], "id": key, "earlier": lines[earlier[2]]}
            )
    return found


def has_ids(dataset: Dataset, source: str) -> bool | None:
    """None for a source with no records."""
    records = Record.objects.filter(dataset=dataset.pk or 0, source=source)
    keys = records.filter(withdrawn=False, added_by_hand=False).values_list(
        "key", flat=True
    )
    return next((not is_made_up(key) for key in keys[:1]), None)


def is_made_up(key: str) -> bool:
    """Whether a key was made from a row's content, for want of an id."""
    return bool(re.fullmatch(r"h[0-9a-f]{16}-\d+", key))


def _digest(values: dict[str, str]) -> str:
    content = sorted(
        (name.casefold(), text)
        for name, text in values.items()
        if text and not name.startswith(IMPORTED_CLUSTER_ID)
    )
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=8).hexdigest()


def _check(line: int, source: str, key: str) -> None:
    if not key:
        raise Refusal(
            _("Row %(line)s has no id. Fill it in, or remove the id column.")
            % {"line": line}
        )
    if len(key) > LONGEST_ID or len(source) > LONGEST_SOURCE:
        raise Refusal(
            _(
                "Row %(line)s: an id may have up to %(id)s characters, and a source "
                "%(source)s."
            )
            % {"line": line, "id": LONGEST_ID, "source": LONGEST_SOURCE}
        )
