"""Making and retracting decisions. Both need the dataset's lock, and change the live clusters at once."""

from collections import Counter
from collections.abc import Mapping, Sequence

from catalog import cluster_events, settled
from catalog.bulk import insert_rows
from catalog.models import Dataset, Decision, DecisionMember
from catalog.regrouping import Generation
from dedup_engine.constraints import Constraints, Groups, contradicted


def chain_against(groups: Groups) -> list[int]:
    """The decisions that together contradict these groups of records; empty if none do."""
    return contradicted(settled.around(_records([groups])), groups)


def decide(dataset: Dataset, proposals: Sequence[Groups], held_out: Sequence[bool]) -> list[Decision | None]:
    """A decision for each proposal, or None where it contradicts those before it."""
    constraints = Constraints(settled.around(_records(proposals)).values())
    admitted = {at: groups for at, groups in enumerate(proposals) if constraints.add(groups)}
    if not admitted:
        return [None] * len(proposals)
    change = dataset.next_change()
    made = {at: Decision(dataset=dataset, made=change, held_out=held_out[at]) for at in admitted}
    Decision.objects.bulk_create(made.values())
    insert_rows(
        DecisionMember,
        ["decision_id", "group", "record_id"],
        ((made[at].pk, number, record) for at in made for number, group in enumerate(admitted[at]) for record in group),
    )
    live = Generation.live(dataset)
    ids = live.ids_of(_records(list(admitted.values())))
    live.summarise_again(ids.values())
    unmet = _records([groups for groups in admitted.values() if not _is_met(groups, ids)])
    regroup(live, unmet, next(iter(made.values())) if len(made) == 1 else None)
    return [made.get(at) for at in range(len(proposals))]


def retract(dataset: Dataset, decision: Decision) -> None:
    decision.retracted = dataset.next_change()
    decision.save(update_fields=["retracted"])
    records = [*decision.members.values_list("record_id", flat=True), *dict(decision.ids_before)]
    regroup(Generation.live(dataset), records, decision)


def regroup(live: Generation, records: Sequence[int], cause: Decision | None = None) -> None:
    """Cluster some records again under the decisions that hold now, and log what merged and split."""
    if not records:
        return
    before, after = live.regroup(records, dict(cause.ids_before) if cause and cause.retracted else {})
    moves = Counter((before[record], after[record]) for record in before if before[record] != after[record])
    cluster_events.log(live.dataset, moves, set(after.values()), cause)
    if moves and cause and not cause.retracted:
        cause.ids_before = list(before.items())
        cause.save(update_fields=["ids_before"])


def _records(proposals: Sequence[Groups]) -> list[int]:
    return list({record for groups in proposals for group in groups for record in group})


def _is_met(groups: Groups, ids: Mapping[int, int]) -> bool:
    """Whether the clusters are as the groups say already. A withdrawn record may link others, so it never is."""
    clusters = [{ids.get(record) for record in group} for group in groups]
    distinct = set().union(*clusters)
    return None not in distinct and len(distinct) == sum(map(len, clusters)) == len(groups)
