"""Confirming, splitting and merging clusters. Each binds the present members only, so new records may still join."""

import hashlib
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from annotation.judgements import Author, store
from annotation.models import Judgement, Purpose, Verdict
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.regrouping import Generation


def stamp(records: Iterable[int]) -> str:
    """Stands for a cluster's members, so that a correction cannot apply to members its author never saw."""
    return hashlib.blake2b(str(sorted(records)).encode(), digest_size=8).hexdigest()


def confirm(dataset: Dataset, author: Author, cluster: int, seen: str | None = None) -> Judgement:
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen)
        if len(members) < 2:
            raise Refusal(_("Cluster %(id)s has one record, so there is nothing to confirm.") % {"id": cluster})
        earlier = Judgement.objects.standing().filter(records=members[0], verdict=Verdict.CONFIRM, user=author.user)
        repeated = next((judgement for judgement in earlier if judgement.groups == [members]), None)
        return repeated or correct(dataset, author, Verdict.CONFIRM, [members])


def split(
    dataset: Dataset, author: Author, cluster: int, groups: Sequence[Sequence[int]], seen: str | None = None
) -> Judgement:
    parts = sorted(sorted(group) for group in groups if group)
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen)
        if sorted(record for part in parts for record in part) != members:
            raise Refusal(_("Each record of cluster %(id)s must be in exactly one group.") % {"id": cluster})
        if len(parts) < 2:
            raise Refusal(_("To split a cluster, put its records in at least two groups."))
        return correct(dataset, author, Verdict.SPLIT, parts)


def merge(
    dataset: Dataset, author: Author, cluster: int, other: int, seen: str | None = None, other_seen: str | None = None
) -> Judgement:
    if cluster == other:
        raise Refusal(_("A cluster cannot be merged with itself."))
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen) + members_of(dataset, other, other_seen)
        return correct(dataset, author, Verdict.MERGE, [sorted(members)])


def correct(dataset: Dataset, author: Author, verdict: Verdict, groups: list[list[int]], **details: int) -> Judgement:
    """Under the lock: store a correction whose groups have been checked."""
    judgement = Judgement(verdict=verdict, groups=groups, purpose=Purpose.REVIEW, **details)
    store(dataset, author, [judgement])
    return judgement


def members_of(dataset: Dataset, cluster: int, seen: str | None) -> list[int]:
    members = sorted(Generation.live(dataset).members([cluster])) if 0 < cluster <= dataset.last_cluster else []
    if not members:
        raise Refusal(_("There is no cluster %(id)s now. It may have been merged into another.") % {"id": cluster})
    if seen is not None and seen != stamp(members):
        raise Refusal(
            _("Cluster %(id)s has changed since you opened it, and now has %(count)s records. Look at it again.")
            % {"id": cluster, "count": len(members)}
        )
    return members
