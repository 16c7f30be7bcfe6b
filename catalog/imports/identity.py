"""Giving each row of a file its identity."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext as _

from catalog.datasets.columns import IMPORTED_CLUSTER_ID, Layout
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.models.datasets import ID, SOURCE

# Both go into one database index, whose entries are limited in size.
LONGEST_ID, LONGEST_SOURCE = 500, 100


@dataclass(frozen=True, slots=True)
class IncomingRecord:
    source: str
    key: str
    values: dict[str, str]


def identify(sheet: Sheet, layout: Layout) -> list[IncomingRecord]:
    """The file's rows, ordered by source and id so that their order in the file changes
    nothing.
    """
    id_at, source_at = layout.position(ID), layout.position(SOURCE)
    rows: list[IncomingRecord] = []
    line_of: dict[tuple[str, str], int] = {}
    occurrences: Counter[str] = Counter()
    for line, cells in zip(sheet.lines, sheet.rows, strict=True):
        values = dict(zip(layout.names, cells, strict=True))
        source = "" if source_at is None else cells[source_at].strip()
        if id_at is None:
            digest = _digest(values)
            occurrences[digest] += 1
            key = f"h{digest}-{occurrences[digest]}"
        else:
            key = cells[id_at].strip()
        _check(line, source, key)
        if (earlier := line_of.setdefault((source, key), line)) != line:
            raise Refusal(
                _(
                    "Row %(line)s repeats the id “%(id)s” of row %(earlier)s. An id "
                    "may occur once in each source."
                )
                % {"line": line, "id": key, "earlier": earlier}
            )
        rows.append(IncomingRecord(source, key, values))
    return sorted(rows, key=lambda row: (row.source, row.key))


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
