"""Taking judgements back."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from annotation.answers import binding, referrals
from annotation.models import Judgement
from annotation.queue import live_review, task_states
from catalog.accounts.models import User
from catalog.bulk import batches
from catalog.clusters import withdrawals
from catalog.models import Dataset


def undo(dataset: Dataset, judgement: Judgement, user: User | None) -> None:
    """Retract one whole action.

    Its question returns to the queue, and answers that it blocked take effect.
    """
    undo_all(dataset, [judgement.pk], user)
    judgement.refresh_from_db()


def undo_all(dataset: Dataset, judgement_ids: Iterable[int], user: User | None) -> int:
    """Retract actions in one step, and count those that had not been yet."""
    with transaction.atomic():
        dataset.lock()
        standing = dataset.judgements.standing().select_related("decision")
        going = [
            judgement
            for ids in batches(judgement_ids)
            for judgement in standing.filter(pk__in=ids)
        ]
        for ids in batches(judgement.pk for judgement in going):
            Judgement.objects.filter(pk__in=ids).update(
                retracted_at=timezone.now(), retracted_by=user
            )
        referrals.keep_disputes(going, user)
        binding.unbind(dataset, going)
        if added := [
            judgement.added_record_id
            for judgement in going
            if judgement.added_record_id
        ]:
            withdrawals.withdraw(dataset, added, dataset.next_change())
            live_review.follow_withdrawals(dataset)
        task_states.follow_answers(
            dataset, [judgement.task_id for judgement in going if judgement.task_id]
        )
    return len(going)
