"""An audit answer that disagrees with the frozen clusters goes, blind, to a second
person.

Most answers agree with the clusters, so slips are a large part of those that do not,
and one can weigh thousands of pairs.
"""

from collections.abc import Sequence

from annotation import queue
from annotation.models import Judgement, Verdict
from catalog.datasets import access
from catalog.models import Dataset, Role


def follow_answers(dataset: Dataset, judgements: Sequence[Judgement]) -> None:
    by_people = [
        one for one in judgements if one.channel != Judgement.Channel.SIMULATED
    ]
    if (doubted := disagreeing(by_people)) and access.members(
        dataset, Role.MODERATOR
    ).count() > 1:
        ask_again(doubted)


def ask_again(judgements: Sequence[Judgement]) -> None:
    """Under the lock."""
    for judgement in judgements:
        if judgement.task:
            queue.ask_again(judgement.task)


def disagreeing(judgements: Sequence[Judgement]) -> list[Judgement]:
    return [
        one
        for one in judgements
        if one.verdict in (Verdict.SAME, Verdict.DIFFERENT, Verdict.MATCHES)
        and not one.is_ruling
        and one.task
        and one.task.mates is not None
        and _disagrees(one, one.task.mates)
    ]


def _disagrees(judgement: Judgement, mates: list[int]) -> bool:
    if judgement.verdict == Verdict.MATCHES:
        return set(judgement.groups[0][1:]) != set(mates)
    return (judgement.verdict == Verdict.SAME) != bool(mates)
