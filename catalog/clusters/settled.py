"""Reading the decisions that bind a dataset's records."""

from collections import defaultdict
from collections.abc import Iterable

from django.db import connection
from django.db.models import Q

from catalog.bulk import batches, placeholders
from catalog.models import Dataset, DecisionMember

Decisions = dict[int, list[list[int]]]

# A walk that alternates between records and the groups they are in, so a chain of any
# length is one query, and a large group is read once rather than once for each member.
_AROUND = """
WITH RECURSIVE reached (record, decision, part) AS (
    SELECT id, CAST(NULL AS bigint), CAST(NULL AS integer)
    FROM catalog_record WHERE id IN ({ids})
    UNION
    SELECT CASE WHEN reached.record IS NULL THEN member.record_id END,
           CASE WHEN reached.record IS NOT NULL THEN member.decision_id END,
           CASE WHEN reached.record IS NOT NULL THEN member."group" END
    FROM reached
    JOIN catalog_decisionmember member
      ON member.record_id = reached.record
      OR (member.decision_id = reached.decision AND member."group" = reached.part)
    JOIN catalog_decision decision
      ON decision.id = member.decision_id AND decision.retracted IS NULL
)
SELECT member.decision_id, member."group", member.record_id
FROM reached JOIN catalog_decisionmember member
  ON member.decision_id = reached.decision AND member."group" = reached.part
"""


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
    """The groups, of decisions that hold now, that contain these records or any record
    settled as the same.
    """
    rows: set[tuple[int, int, int]] = set()
    with connection.cursor() as cursor:
        for ids in batches(set(records)):
            cursor.execute(_AROUND.format(ids=placeholders(ids)), ids)
            rows.update(cursor.fetchall())
    return _grouped(rows)


def records_of(decisions: Decisions) -> set[int]:
    return {
        record for groups in decisions.values() for group in groups for record in group
    }


def _grouped(rows: Iterable[tuple[int, int, int]]) -> Decisions:
    decisions: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for decision, group, record in sorted(rows):
        decisions[decision][group].append(record)
    return {decision: list(groups.values()) for decision, groups in decisions.items()}
