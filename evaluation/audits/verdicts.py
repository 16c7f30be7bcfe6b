"""What people's answers to blind questions say about pairs."""

from collections.abc import Iterable

from annotation.models import PASSES, Judgement, Task, Verdict
from annotation.queue import task_states
from dedup_engine.constraints import Constraints
from evaluation.stats.tallies import DIFFERENT, SAME, UNSURE

MAJORITY = Judgement.Channel.MAJORITY


def verdict_on(pair: tuple[int, int], judgement: Judgement | None) -> int:
    """A ruling may have come from another kind of question, so this reads what the
    judgement asserts.
    """
    same = Constraints(judgement.statements).verdict(*pair) if judgement else None
    return UNSURE if same is None else SAME if same else DIFFERENT


def verdicts_of(task: Task, judgement: Judgement) -> dict[int, int]:
    """On the task's first record and each other one, whether offered or found.

    One that was left unticked is different.
    """
    if task.right_id:
        return {task.right_id: verdict_on(task.pair, judgement)}
    if judgement.verdict in (Verdict.UNSURE, *PASSES):
        return {}
    asserted = Constraints(judgement.statements)
    # A ruling on a pair may have replaced an answer that named only those two.
    offered = task.listed if judgement.verdict == Verdict.MATCHES else ()
    verdicts = dict.fromkeys([*offered, *judgement.record_ids], DIFFERENT)
    verdicts |= dict.fromkeys(judgement.doubtful, UNSURE)
    return {
        record: SAME if asserted.verdict(task.left_id, record) else verdict
        for record, verdict in verdicts.items()
        if record != task.left_id
    }


def opinions_on(tasks: Iterable[int]) -> dict[int, list[Judgement]]:
    """For each task that someone has dealt with: an answer for each person, definite
    ones first, and then any lead's ruling. A task that was passed over has none.
    """
    found = {}
    for task, given in task_states.judgements_on(tasks).items():
        by_person = {
            one.user_id or -one.pk: one
            for one in given
            if not one.is_ruling and one.verdict not in PASSES
        }
        rulings = [ruling for one in given for ruling in _rulings_over(one)]
        found[task] = [
            *sorted(by_person.values(), key=lambda one: one.verdict == Verdict.UNSURE),
            *sorted(rulings, key=lambda ruling: ruling.pk)[-1:],
        ]
    return found


def _rulings_over(judgement: Judgement | None) -> Iterable[Judgement]:
    while judgement:
        if judgement.is_ruling and judgement.channel != MAJORITY:
            yield judgement
        judgement = judgement.superseded_by
