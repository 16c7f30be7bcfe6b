"""The sources of a dataset's records. "Abt" and "abt" are one."""

from collections.abc import Iterable

from django.db import connection
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.models import Dataset
from dedup_engine.mapping.identity import folded, same_name

# Each name is one step in the index, where DISTINCT would read every record.
_NEXT = """
    SELECT source FROM catalog_record
    WHERE dataset_id = %(dataset)s AND NOT withdrawn AND source > {}
    ORDER BY source LIMIT 1
"""
_SOURCES = f"""
    WITH RECURSIVE sources (name) AS (
        SELECT ({_NEXT.format("''")})
        UNION ALL
        SELECT ({_NEXT.format("name")}) FROM sources WHERE name IS NOT NULL
    )
    SELECT name FROM sources WHERE name IS NOT NULL
"""


def names(dataset: Dataset, with_blank: bool = False) -> list[str]:
    """Of those that have a record that is not withdrawn."""
    with connection.cursor() as cursor:
        cursor.execute(_SOURCES, {"dataset": dataset.pk})
        found = [name for (name,) in cursor.fetchall()]
    has_blank = (
        with_blank and dataset.records.filter(source="", withdrawn=False).exists()
    )
    return [""] * has_blank + found


def find(dataset: Dataset, name: str) -> str:
    """As the dataset spells it."""
    if (source := same_name(name, names(dataset, with_blank=True))) is None:
        raise Refusal(_("No record has the source “%(source)s”.") % {"source": name})
    return source


def spellings(written: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name as written, the known source that it names, or else its first
    spelling in alphabetical order.
    """
    exact = set(known)
    usual = {folded(name): name for name in sorted(exact, reverse=True)}
    return {
        name: name if name in exact else usual.setdefault(folded(name), name.strip())
        for name in sorted(set(written), key=str.strip)
    }
