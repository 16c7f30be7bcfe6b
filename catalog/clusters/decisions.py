"""Making and retracting decisions.

Both need the dataset's lock, and change the live clusters at once.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from catalog.bulk import batches, insert_rows
from catalog.clusters import events, settled
from catalog.clusters.generation import Generation, Ids
from catalog.models import Dataset, Decision, DecisionMember
from catalog.streams import outbox
from dedup_engine.constraints import Constraints, Groups, contradicted


@dataclass(frozen=True)
class Proposal:
    """Statements that hold together or not at all."""

    statements: Sequence[Groups]
    held_out: bool = False
    # A retracted one that said the same, whose cluster ids should come back.
    revives: Decision | None = None


def with_parts(decisions: "Iterable[int] | QuerySet") -> QuerySet[Decision]:
    return Decision.objects.filter(Q(pk__in=decisions) | Q(parent__in=decisions))


def chain_against(
    statements: Sequence[Groups], without: Collection[int] = ()
) -> list[int]:
    """The decisions that together contradict these statements; empty if none do."""
    ignored = (
        set(with_parts(without).values_list("pk", flat=True)) if without else set()
    )
    near = {
        key: groups
        for key, groups in settled.around(_records(statements)).items()
        if key not in ignored
    }
    constraints = Constraints(near.values())
    for at, groups in enumerate(statements):
        if not constraints.add(groups):
            own = {-1 - before: statements[before] for before in range(at)}
            chain = [key for key in contradicted(near | own, groups) if key not in own]
            parents = dict(
                Decision.objects.filter(pk__in=chain).values_list("pk", "parent")
            )
            return list(dict.fromkeys(parents[key] or key for key in chain))
    return []


def decide(dataset: Dataset, proposals: Sequence[Proposal]) -> list[Decision | None]:
    """A decision for each proposal, or None where it contradicts those before it."""
    constraints = Constraints(
        settled.around(
            _records(one for each in proposals for one in each.statements)
        ).values()
    )
    admitted = {
        at: proposal
        for at, proposal in enumerate(proposals)
        if constraints.add_all(proposal.statements)
    }
    if not admitted:
        return [None] * len(proposals)
    made = dict(zip(admitted, _save(dataset, list(admitted.values())), strict=True))
    _announce(dataset, made.values())
    statements = [
        groups for proposal in admitted.values() for groups in proposal.statements
    ]
    live = Generation.live(dataset)
    ids = live.ids_of(_records(statements))
    live.summarise_again(ids.values())
    unmet = _records(groups for groups in statements if not _is_met(groups, ids))
    revived = [
        move
        for proposal in admitted.values()
        if proposal.revives
        for move in proposal.revives.moves
    ]
    cause = next(iter(made.values())) if len(made) == 1 else None
    before, after = regroup(
        live, unmet, cause, {record: cluster for record, _before, cluster in revived}
    )
    if cause:
        cause.generation = live.number
        cause.moves = (
            [(record, before[record], after[record]) for record in before]
            if before != after
            else []
        )
        cause.save(update_fields=["generation", "moves"])
    return [made.get(at) for at in range(len(proposals))]


def _save(dataset: Dataset, proposals: list[Proposal]) -> list[Decision]:
    """The decision of each proposal's first statement.

    Those of the others are its parts.
    """
    change = dataset.next_change()
    firsts = Decision.objects.bulk_create(
        Decision(dataset=dataset, made=change, held_out=p.held_out) for p in proposals
    )
    parts = [
        (
            Decision(
                dataset=dataset, made=change, held_out=first.held_out, parent=first
            ),
            groups,
        )
        for first, proposal in zip(firsts, proposals, strict=True)
        for groups in proposal.statements[1:]
    ]
    Decision.objects.bulk_create(part for part, _groups in parts)
    stated = [
        *zip(firsts, (proposal.statements[0] for proposal in proposals), strict=True),
        *parts,
    ]
    insert_rows(
        DecisionMember,
        ["decision_id", "group", "record_id"],
        (
            (one.pk, number, record)
            for one, groups in stated
            for number, group in enumerate(groups)
            for record in group
        ),
    )
    return firsts


def retract(dataset: Dataset, decisions: Sequence[Decision]) -> None:
    if not decisions:
        return
    change, records = dataset.next_change(), set()
    for ids in batches(decision.pk for decision in decisions):
        with_parts(ids).update(retracted=change)
        records |= set(
            DecisionMember.objects.filter(decision__in=with_parts(ids)).values_list(
                "record_id", flat=True
            )
        )
    _announce(dataset, decisions)
    latest_first = sorted(decisions, key=lambda decision: -decision.pk)
    earlier = {
        record: before
        for decision in latest_first
        for record, before, _after in decision.moves
    }
    live, cause = (
        Generation.live(dataset),
        decisions[0] if len(decisions) == 1 else None,
    )
    present = live.members(live.ids_of({*records, *earlier}).values())
    if cause and _is_as_left(live, cause, present, change):
        live.reassign(present, present | earlier)
        _log(live, present, present | earlier, cause)
    else:
        # A run under these decisions may have put their former mates anywhere near.
        regroup(live, live.reach([*records, *earlier]), cause, earlier)


def _is_as_left(
    live: Generation, decision: Decision, present: Ids, retraction: int
) -> bool:
    """Whether its clusters are as it left them, so that undo can put back exactly what
    was there.
    """
    before, after = (
        {move[0]: move[side] for move in decision.moves} for side in (1, 2)
    )
    if decision.generation != live.number or (
        after and after.items() - present.items()
    ):
        return False
    if after and live.members({*before.values(), *after.values()}) != after:
        return False
    came = Q(decision__made__gt=decision.made, decision__retracted=None)
    went = Q(
        decision__made__lt=decision.made,
        decision__retracted__range=(decision.made, retraction),
    )
    return not any(
        DecisionMember.objects.filter(came | went, record__in=ids).exists()
        for ids in batches(present)
    )


def regroup(
    live: Generation,
    records: Sequence[int],
    cause: Decision | None = None,
    preferred_ids: Ids | None = None,
) -> tuple[Ids, Ids]:
    """Cluster some records again under the decisions that hold now, log what moved, and
    give ids before and after.
    """
    if not records:
        return {}, {}
    before, after = live.regroup(records, preferred_ids or {})
    _log(live, before, after, cause)
    return before, after


def _announce(dataset: Dataset, decisions: Iterable[Decision]) -> None:
    if dataset.streams:
        outbox.add_decisions(dataset, [decision.pk for decision in decisions])


def _log(live: Generation, before: Ids, after: Ids, cause: Decision | None) -> None:
    moves = Counter(
        (before[record], after[record])
        for record in before
        if before[record] != after[record]
    )
    events.log(live.dataset, moves, set(after.values()), cause)


def _records(statements: Iterable[Groups]) -> list[int]:
    return list(
        {record for groups in statements for group in groups for record in group}
    )


def _is_met(groups: Groups, ids: Mapping[int, int]) -> bool:
    """Whether the clusters are as the groups say already.

    A withdrawn record may link others, so it never is.
    """
    clusters = [{ids.get(record) for record in group} for group in groups]
    distinct = set().union(*clusters)
    return None not in distinct and len(distinct) == sum(map(len, clusters)) == len(
        groups
    )
