"""Taking back all that one person said over some days, and undoing that."""

from datetime import date
from itertools import groupby

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.answers import binding, receipts, undoing
from annotation.models import Judgement, Retraction
from annotation.queue import task_states
from catalog import jobs
from catalog.accounts.models import User
from catalog.bulk import batches
from catalog.models import Dataset, Job
from catalog.runs import enrichment


def answers_of(
    dataset: Dataset, user: User, first: date, last: date
) -> QuerySet[Judgement]:
    """What a person said from one day to another, both included, and has not taken
    back.
    """
    return dataset.judgements.standing().filter(
        user=user, created_at__date__range=(first, last)
    )


def retract(
    dataset: Dataset,
    lead: User,
    person: User,
    first: date,
    last: date,
    newest: int | None = None,
) -> Retraction:
    """`newest` is the last judgement that the lead was shown.

    A retraction of nothing is not saved.
    """
    receipts.apply_all()
    with transaction.atomic():
        going = answers_of(dataset.lock(), person, first, last)
        going = going if newest is None else going.filter(pk__lte=newest)
        retraction = Retraction(
            dataset=dataset, person=person, first=first, last=last, lead=lead
        )
        retraction.judgement_ids = list(going.values_list("pk", flat=True))
        if undoing.undo_all(dataset, retraction.judgement_ids, lead):
            retraction.save()
    if retraction.pk:
        _relearn(dataset, lead)
    return retraction


def undo(dataset: Dataset, retraction: Retraction, lead: User) -> int:
    """Let its answers stand again, and count them.

    One that contradicts what was said meanwhile is held.

    Those that their author has since given anew stay retracted, as do additions to the
    master list.
    """
    with transaction.atomic():
        waiting = dataset.lock().retractions.filter(pk=retraction.pk, undone_at=None)
        if not waiting.update(undone_at=timezone.now(), undone_by=lead):
            return 0
        anew = dataset.judgements.standing().filter(
            task=OuterRef("task"), user=OuterRef("user")
        )
        gone = (
            dataset.judgements.filter(added_record=None)
            .exclude(Exists(anew))
            .select_related("task", "decision")
        )
        back = [
            one
            for ids in batches(sorted(retraction.judgement_ids))
            for one in gone.filter(pk__in=ids)
        ]
        back.sort(key=lambda judgement: judgement.pk)
        for ids in batches(judgement.pk for judgement in back):
            Judgement.objects.filter(pk__in=ids).update(
                retracted_at=None, retracted_by=None
            )
        task_states.follow_answers(
            dataset, [judgement.task_id for judgement in back if judgement.task_id]
        )
        # What replaces other answers must find them bound already.
        for replacing, some in groupby(
            (one for one in back if not one.superseded_by_id), binding.may_replace
        ):
            for together in ([one] for one in some) if replacing else [list(some)]:
                binding.bind(dataset, together)
    _relearn(dataset, lead)
    return len(back)


def _relearn(dataset: Dataset, lead: User) -> None:
    """Aliases that a run learnt from answers reach records far from those."""
    if dataset.generation and enrichment.learns_aliases(dataset):
        jobs.submit(dataset, Job.Kind.RUN, lead)
