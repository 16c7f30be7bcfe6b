"""Asking again when a record changes in what identifies it.

The old answer binds until then. Needs the lock.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import F, QuerySet

from annotation import queue
from annotation.models import ABOUT_ONE, Judgement, Purpose, Sighting, Task
from catalog.bulk import batches
from catalog.models import Dataset, Record, RecordVersion
from dedup_engine.presets.listings.roles import find_roles
from dedup_engine.schema import Kind
from dedup_engine.values.numbers import parse_number
from dedup_engine.values.text import plain

Values = Mapping[str, str]

IDENTIFYING_KINDS = (Kind("name"), Kind.code, Kind.address)
IDENTIFYING_ROLES = ("area", "floor", "deal", "address", "house", "lot")


def follow_edits(dataset: Dataset, edited: QuerySet[Record]) -> None:
    """For records that have just been given a new version."""
    judged = Sighting.objects.filter(record__in=edited).values("record")
    last_two = RecordVersion.objects.filter(
        record__in=judged, number__gte=F("record__version") - 1
    )
    versions: dict[int, list[Values]] = defaultdict(list)
    for record, values in last_two.order_by("number").values_list("record", "values"):
        versions[record].append(values)
    if not versions:
        return
    columns = _identifying(dataset)
    changed = {
        record for record, (old, new) in versions.items() if _differ(old, new, columns)
    }
    about = dataset.judgements.binding().order_by("pk")
    _ask(
        dataset,
        {one for ids in batches(changed) for one in about.filter(records__in=ids)},
        changed,
    )


def follow_late_answers(
    dataset: Dataset, judgements: Sequence[Judgement], late: Iterable[int]
) -> None:
    """For answers that were given on older versions of the records in `late`."""
    seen = Sighting.objects.filter(
        judgement__in=[one for one in judgements if one.decision], record__in=late
    )
    columns = _identifying(dataset)
    for sighting in seen.select_related("judgement", "record"):
        numbers = sighting.version, sighting.record.version
        versions = RecordVersion.objects.filter(
            record=sighting.record, number__in=numbers
        ).order_by("number")
        values = [version.values for version in versions]
        if _differ(values[0], values[-1], columns):
            _ask(dataset, {sighting.judgement}, {sighting.record_id})


def _identifying(dataset: Dataset) -> dict[str, Kind]:
    kinds = dataset.kinds
    roles = find_roles(
        dict.fromkeys(kinds, ()), kinds, dataset.options.get("roles", {})
    )
    by_role = {roles.get(role) for role in IDENTIFYING_ROLES}
    return {
        column: kind
        for column, kind in kinds.items()
        if kind in IDENTIFYING_KINDS or column in by_role
    }


def _differ(before: Values, after: Values, columns: Mapping[str, Kind]) -> bool:
    """A value that is filled in, dropped or only written another way is no change."""
    for column, kind in columns.items():
        old, new = before.get(column, ""), after.get(column, "")
        if old == new or (
            kind == Kind.number and parse_number(old) == parse_number(new)
        ):
            continue
        if "" != plain(old) != plain(new) != "":
            return True
    return False


def _ask(dataset: Dataset, judgements: set[Judgement], changed: set[int]) -> None:
    if not judgements:
        return
    again = dataset.tasks.filter(
        state__in=(Task.State.OPEN, Task.State.WITHDRAWN), cause=Task.Cause.CHANGED
    )
    waiting = {tuple(sorted(task.record_ids)) for task in again}
    wanted = {
        tuple(sorted(records))
        for one in judgements
        for records in _questions(one, changed)
    }
    tasks = [
        queue.question(records, cause=Task.Cause.CHANGED)
        for records in sorted(wanted - waiting)
    ]
    queue.enqueue(dataset, Purpose.REVIEW, tasks)


def _questions(judgement: Judgement, changed: set[int]) -> list[Sequence[int]]:
    """The same question if it fits one screen, else each changed record beside one that
    it was compared with.
    """
    records = judgement.record_ids
    if judgement.verdict not in ABOUT_ONE and len(records) <= queue.LARGEST_GROUP:
        return [records]
    pairs = []
    for group in judgement.groups:
        mates = records if judgement.verdict in ABOUT_ONE or len(group) == 1 else group
        steady = sorted(mates, key=lambda mate: mate in changed and mate != mates[0])[
            :2
        ]
        for record in changed.intersection(group):
            pairs.append((record, next(mate for mate in steady if mate != record)))
    return list(pairs)
