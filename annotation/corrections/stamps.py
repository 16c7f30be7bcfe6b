"""A stamp stands for a cluster as someone saw it, so that no correction applies to
records its author never saw.
"""

import re
from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _

from catalog.bulk import batches
from catalog.errors import Refusal
from catalog.models import Dataset, RecordVersion

MOST_NAMED = 5


def stamp(members: Iterable[RecordVersion]) -> str:
    return "-".join(
        sorted(f"{member.record_id:x}.{member.number:x}" for member in members)
    )


def check(
    dataset: Dataset, cluster: int, versions: Mapping[int, int], seen: str
) -> None:
    """Refuse, saying what changed, unless the cluster has the records and versions that
    were seen.
    """
    parts = re.findall(r"\b([0-9a-f]{1,15})\.([0-9a-f]{1,8})\b", seen)
    then = {int(record, 16): int(version, 16) for record, version in parts}
    if then == versions:
        return
    changes = {
        _("Joined: %(records)s."): versions.keys() - then.keys(),
        _("Left: %(records)s."): then.keys() - versions.keys(),
        _("Edited: %(records)s."): {
            record
            for record in versions
            if then.get(record, versions[record]) != versions[record]
        },
    }
    said = [
        text % {"records": names}
        for text, records in changes.items()
        if (names := _names(dataset, records))
    ]
    changed = _(
        "Cluster %(id)s has changed since you opened it, so nothing was done."
    ) % {"id": cluster}
    raise Refusal(" ".join([changed, *said]))


def _names(dataset: Dataset, records: set[int]) -> str:
    found = sorted(
        str(record)
        for ids in batches(records)
        for record in dataset.records.filter(pk__in=ids)
    )
    more = (
        " " + _("and %(more)s more") % {"more": len(found) - MOST_NAMED}
        if len(found) > MOST_NAMED
        else ""
    )
    return ", ".join(found[:MOST_NAMED]) + more
