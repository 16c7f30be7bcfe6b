"""Reading the decisions that bind a dataset's records."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q

from catalog.bulk import batches
from catalog.models import Dataset, DecisionMember

Decisions = dict[int, list[list[int]]]


def as_of(dataset: Dataset, change: int) -> Decisions:
    """Every decision that held just after a change."""
    members = DecisionMember.objects.filter(
        Q(decision__retracted=None) | Q(decision__retracted__gt=change),
        decision__dataset=dataset,
        decision__made__lte=change,
    )
    return _grouped(members.values_list("decision_id", "group", "record_id"))


def teaching(dataset: Dataset) -> Decisions:
    """The decisions that hold now and that the matcher may learn from."""
    members = DecisionMember.objects.filter(
        decision__dataset=dataset, decision__retracted=None, decision__held_out=False
    )
    return _grouped(members.values_list("decision_id", "group", "record_id"))


def around(records: Iterable[int]) -> Decisions:
    """The groups, of decisions that hold now, that contain these records or any record settled as the same."""
    holding = DecisionMember.objects.filter(decision__retracted=None)
    rows: set[tuple[int, int, int]] = set()
    reached = frontier = set(records)
    while frontier:
        groups = {
            group
            for ids in batches(frontier)
            for group in holding.filter(record__in=ids).values_list("decision_id", "group")
        } - {row[:2] for row in rows}
        for ids in batches({decision for decision, _group in groups}):
            members = DecisionMember.objects.filter(decision__in=ids).values_list("decision_id", "group", "record_id")
            rows.update(row for row in members if row[:2] in groups)
        frontier = {row[2] for row in rows} - reached
        reached = reached | frontier
    return _grouped(rows)


def _grouped(rows: Iterable[tuple[int, int, int]]) -> Decisions:
    decisions: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for decision, group, record in sorted(rows):
        decisions[decision][group].append(record)
    return {decision: list(groups.values()) for decision, groups in decisions.items()}
