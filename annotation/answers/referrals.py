"""Which answers leave their question to a lead. All of it needs the dataset's lock.

One that contradicts another is held, and gets there without a mark.
"""

from collections import defaultdict
from collections.abc import Sequence

from annotation.answers import binding
from annotation.models import INDEFINITE, Judgement, Verdict
from annotation.queue import task_states
from catalog.accounts.models import User
from catalog.bulk import batches


def mark(user: User | None, new: Sequence[Judgement]) -> None:
    """Of answers that are about to be stored."""
    history = defaultdict(list)
    for ids in batches({one.task_id for one in new if one.task_id}):
        for earlier in Judgement.objects.filter(task__in=ids):
            history[earlier.task_id].append(earlier)
    for judgement in new:
        before = history[judgement.task_id]
        judgement.referred = _settles_nothing(
            judgement, user, [one for one in before if not one.retracted_at]
        )
        if user and (task := judgement.task) and _is_opinion(judgement):
            doubted = [task.earlier] if task.earlier and not task.is_second_look else []
            _dispute(judgement, user, before + doubted)


def _settles_nothing(
    judgement: Judgement, user: User | None, standing: list[Judgement]
) -> bool:
    if judgement.verdict == Verdict.SKIP:
        skipped = [
            one
            for one in standing
            if one.verdict == Verdict.SKIP and one.user_id != (user and user.pk)
        ]
        return task_states.people(skipped) + 1 >= task_states.MOST_SKIPS
    if judgement.is_ruling:
        return False
    if judgement.verdict == Verdict.MATCHES:
        return any(
            one.verdict == Verdict.MATCHES and not one.agrees_with(judgement)
            for one in standing
        )
    return judgement.verdict in INDEFINITE


def _is_opinion(judgement: Judgement) -> bool:
    return not (
        judgement.verdict in INDEFINITE or judgement.is_ruling or judgement.is_test
    )


def _dispute(judgement: Judgement, user: User, before: list[Judgement]) -> None:
    in_force = [one for one in before if not (one.retracted_at or one.superseded_by_id)]
    if any(one.is_ruling for one in in_force):
        return
    opposed = [
        one.pk
        for one in filter(_is_opinion, in_force)
        if one.user_id != user.pk and not one.agrees_with(judgement)
    ]
    if opposed:
        Judgement.objects.filter(pk__in=opposed).update(disputed=True)
        judgement.disputed = True
    elif any(map(is_recanted, before)):
        judgement.disputed = True
        judgement.referred = not any(one.referred for one in in_force)


def is_recanted(judgement: Judgement) -> bool:
    """Whether its own author took it back after a colleague had answered otherwise."""
    by_author = judgement.retracted_by_id == (judgement.user_id or 0)
    return judgement.disputed and by_author


def keep_disputes(retracted: Sequence[Judgement], user: User | None) -> None:
    """Neither side ends a disagreement by giving way: a lead still sees it."""
    for judgement in retracted:
        if judgement.disputed and user and judgement.user_id == user.pk:
            others = [one for one in binding.same_question(judgement) if one.disputed]
            if others and not any(one.referred for one in others):
                Judgement.objects.filter(pk=others[0].pk).update(referred=True)
