"""Corrections of clusters.

Each binds the present members only, so new records may still join.
"""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from annotation.answers import binding
from annotation.answers.judgements import Author, store
from annotation.corrections import stamps
from annotation.models import Judgement, Purpose, Verdict
from catalog.clusters import decisions, events
from catalog.clusters.generation import Generation
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.records import version_numbers


def confirm(
    dataset: Dataset, author: Author, cluster: int, seen: str | None = None
) -> Judgement:
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen)
        if len(members) < 2:
            raise Refusal(
                _("Cluster %(id)s has one record, so there is nothing to confirm.")
                % {"id": cluster}
            )
        earlier = Judgement.objects.in_force().filter(
            records=members[0], verdict=Verdict.CONFIRM, user=author.user
        )
        repeated = next(
            (judgement for judgement in earlier if judgement.groups == [members]), None
        )
        return repeated or correct(dataset, author, Verdict.CONFIRM, [members])


def split(
    dataset: Dataset,
    author: Author,
    cluster: int,
    groups: Sequence[Sequence[int]],
    seen: str | None = None,
) -> Judgement:
    parts = sorted(sorted(group) for group in groups if group)
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen)
        if sorted(record for part in parts for record in part) != members:
            raise Refusal(
                _("Each record of cluster %(id)s must be in exactly one group.")
                % {"id": cluster}
            )
        if len(parts) < 2:
            raise Refusal(
                _("To split a cluster, put its records in at least two groups.")
            )
        return correct(dataset, author, Verdict.SPLIT, parts)


def merge(
    dataset: Dataset,
    author: Author,
    cluster: int,
    other: int,
    seen: str | None = None,
    other_seen: str | None = None,
) -> Judgement:
    if cluster == other:
        raise Refusal(_("A cluster cannot be merged with itself."))
    with transaction.atomic():
        members = members_of(dataset.lock(), cluster, seen) + members_of(
            dataset, other, other_seen
        )
        return correct(dataset, author, Verdict.MERGE, [sorted(members)])


def take_out(
    dataset: Dataset, author: Author, cluster: int, record: int, seen: str | None = None
) -> Judgement:
    """The record differs from each of the others.

    Whether those belong together is left open.
    """
    with transaction.atomic():
        others = _others(dataset.lock(), cluster, record, seen)
        if not others:
            raise Refusal(_("That record is alone already."))
        return correct(dataset, author, Verdict.TAKE_OUT, [[record], others])


def move(
    dataset: Dataset,
    author: Author,
    cluster: int,
    record: int,
    other: int,
    seen: str | None = None,
    other_seen: str | None = None,
) -> Judgement:
    """The record is the same as those of the other cluster, and differs from each that
    it leaves.
    """
    if cluster == other:
        raise Refusal(_("The record is in that cluster already."))
    with transaction.atomic():
        left_behind = _others(dataset.lock(), cluster, record, seen)
        return correct(
            dataset,
            author,
            Verdict.MOVE,
            [[record, *members_of(dataset, other, other_seen)], left_behind],
        )


def _others(dataset: Dataset, cluster: int, record: int, seen: str | None) -> list[int]:
    members = members_of(dataset, cluster, seen)
    if record not in members:
        raise Refusal(_("That record is not in cluster %(id)s.") % {"id": cluster})
    return [member for member in members if member != record]


def correct(
    dataset: Dataset,
    author: Author,
    verdict: Verdict,
    groups: list[list[int]],
    **details: int,
) -> Judgement:
    """Under the lock: store a correction whose groups have been checked."""
    judgement = Judgement(
        verdict=verdict, groups=groups, purpose=Purpose.REVIEW, **details
    )
    if verdict in (Verdict.SPLIT, Verdict.TAKE_OUT, Verdict.MOVE):
        _continue_split(judgement, author)
    store(dataset, author, [judgement])
    return judgement


def _continue_split(judgement: Judgement, author: Author) -> None:
    """Whoever divides a group that they split off has not finished splitting. So the
    two steps become one split, which replaces the first and can be undone alone.
    """
    named = set(judgement.record_ids)
    own = binding.own_splits(author.user.pk if author.user else None, named)
    chain = decisions.chain_against(judgement.statements) if own else []
    earlier = [one for one in own if one.decision_id in chain]
    if not earlier:
        return
    before = [group for one in earlier for group in one.groups]
    groups = [set(group) for group in judgement.groups]
    if judgement.verdict != Verdict.SPLIT:
        # Taking one record away says nothing about those that have joined since.
        groups[1] &= {record for group in before for record in group}
    for group in map(set, before):
        rest = group - named
        named |= rest
        if rest == group:
            groups.append(rest)
        else:
            # Withdrawn records, or those that another of the splits has placed.
            max(groups[::-1], key=lambda part: len(part & group)).update(rest)
    judgement.verdict = Verdict.SPLIT
    judgement.groups = sorted(sorted(group) for group in groups if group)


def members_of(dataset: Dataset, cluster: int, seen: str | None) -> list[int]:
    members = (
        sorted(Generation.live(dataset).members([cluster]))
        if 0 < cluster <= dataset.last_cluster
        else []
    )
    if not members:
        if heir := events.resolve(dataset, cluster):
            raise Refusal(
                _(
                    "Cluster %(id)s has been merged into cluster %(heir)s, so nothing "
                    "was done."
                )
                % {"id": cluster, "heir": heir}
            )
        raise Refusal(_("There is no cluster %(id)s now.") % {"id": cluster})
    if seen is not None:
        stamps.check(dataset, cluster, version_numbers(members), seen)
    return members
