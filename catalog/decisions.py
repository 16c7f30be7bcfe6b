"""Making and retracting decisions. Both need the dataset's lock, and change the live clusters at once."""

from collections import Counter

from catalog import cluster_events, settled
from catalog.models import Dataset, Decision, DecisionMember
from catalog.regrouping import Generation
from dedup_engine.constraints import Groups, contradicted


class Contradiction(Exception):
    def __init__(self, chain: list[int]) -> None:
        super().__init__(f"contradicts decisions {chain}")
        self.chain = chain


def chain_against(groups: Groups) -> list[int]:
    """The decisions that together contradict these groups of records; empty if none do."""
    earlier = settled.around(record for group in groups for record in group)
    return contradicted(earlier, groups) if earlier else []


def decide(dataset: Dataset, groups: Groups, held_out: bool = False) -> Decision:
    if chain := chain_against(groups):
        raise Contradiction(chain)
    decision = dataset.decisions.create(made=dataset.next_change(), held_out=held_out)
    members = DecisionMember.objects.bulk_create(
        DecisionMember(decision=decision, record_id=record, group=number)
        for number, group in enumerate(groups)
        for record in group
    )
    before, after = Generation.live(dataset).regroup([member.record_id for member in members], only_if_broken=True)
    if before != after:
        decision.ids_before = list(before.items())
        decision.save(update_fields=["ids_before"])
        _log(dataset, before, after, decision)
    return decision


def retract(dataset: Dataset, decision: Decision) -> None:
    decision.retracted = dataset.next_change()
    decision.save(update_fields=["retracted"])
    earlier_ids = dict(decision.ids_before)
    records = [*decision.members.values_list("record_id", flat=True), *earlier_ids]
    before, after = Generation.live(dataset).regroup(records, preferred_ids=earlier_ids)
    _log(dataset, before, after, decision)


def _log(dataset: Dataset, before: dict[int, int], after: dict[int, int], decision: Decision) -> None:
    moves = Counter((before[record], after[record]) for record in before if before[record] != after[record])
    cluster_events.log(dataset, moves, set(after.values()), decision)
