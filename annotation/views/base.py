"""What the pages that take answers share."""

from collections import defaultdict
from collections.abc import Iterable

from django.http import HttpRequest

from annotation.answers.judgements import Author
from annotation.models import Judgement, JudgementQuerySet
from catalog.accounts.guards import signed_in
from catalog.datasets import access
from catalog.models import Dataset, Role


def author(request: HttpRequest) -> Author:
    return Author(signed_in(request), Judgement.Channel.PAGE)


def posted_groups(request: HttpRequest, records: Iterable[int]) -> list[list[int]]:
    """The records, divided by the group numbers that a form gave them.

    A blank is the first group.
    """
    groups = defaultdict(list)
    for record in records:
        groups[
            request.POST.get(f"group-{record}", "").strip().lstrip("0") or "1"
        ].append(record)
    return list(groups.values())


def visible_judgements(request: HttpRequest, dataset: Dataset) -> JudgementQuerySet:
    judgements = dataset.judgements.select_related("user", "retracted_by", "task")
    return (
        judgements
        if access.has_role(request, Role.LEAD)
        else judgements.shown_to(request.user)
    )


def require_own(request: HttpRequest, judgement: Judgement) -> None:
    """Only a lead undoes what someone else said."""
    if judgement.user != request.user:
        access.require(request, Role.LEAD)
