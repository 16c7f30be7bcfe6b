"""How fast and how well a dataset's team works, and which labels are in doubt."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from annotation.models import PASSES, Judgement, Task, Verdict
from annotation.queue import known_answers
from catalog.accounts.models import User
from catalog.models import Dataset

RECENT = 500
LEAST_TIMED = 10
WEEK = timedelta(days=7)
DEFINITE = (Verdict.SAME, Verdict.DIFFERENT)


def pace(dataset: Dataset) -> float | None:
    """The median seconds that recent answers took, once a few have been timed."""
    timed = (
        dataset.judgements.exclude(seconds=None)
        .order_by("-pk")
        .values_list("seconds", flat=True)[:RECENT]
    )
    seconds = [one for one in timed if one is not None]
    return median(seconds) if len(seconds) >= LEAST_TIMED else None


@dataclass(frozen=True)
class Tally:
    hits: int
    count: int

    @property
    def share(self) -> float | None:
        return self.hits / self.count if self.count else None


@dataclass(frozen=True)
class Person:
    user: User
    answers: int
    this_week: int
    seconds: float | None  # the median, this week
    unsure: Tally
    agreement: Tally
    tests: Tally
    overruled: int


@dataclass(frozen=True)
class Report:
    people: list[Person]
    alpha: float | None
    answered_twice: int
    pace: float | None
    fit_for_tests: int


def report(dataset: Dataset) -> Report:
    given = dataset.judgements.standing().exclude(user=None).exclude(verdict__in=PASSES)
    this_week = Q(created_at__gt=timezone.now() - WEEK)
    # A ruling that came out as the answer did is no overruling.
    overruled = Q(superseded_by__is_ruling=True, verdict__in=DEFINITE) & ~Q(
        superseded_by__verdict=F("verdict")
    )
    # A test whose expected answer has been undone or reversed says nothing about who
    # took it.
    upheld = Q(task__earlier__superseded_by=None) | Q(
        task__earlier__superseded_by__verdict=F("task__earlier__verdict")
    )
    tested = Q(upheld, is_test=True, task__earlier__retracted_at=None)
    counts = given.values("user").annotate(
        answers=Count("pk"),
        this_week=Count("pk", filter=this_week),
        unsure=Count("pk", filter=Q(verdict=Verdict.UNSURE)),
        tests=Count("pk", filter=tested),
        passed=Count("pk", filter=Q(tested, verdict=F("task__earlier__verdict"))),
        overruled=Count("pk", filter=overruled),
    )
    seconds = defaultdict(list)
    for user, taken in (
        given.filter(this_week).exclude(seconds=None).values_list("user", "seconds")
    ):
        seconds[user].append(taken or 0)
    # Giving way to a colleague is no agreement.
    recanted = Q(disputed=True, retracted_by=F("user"))
    twice = _answered_twice(
        dataset.judgements.filter(Q(retracted_at=None) | recanted).exclude(user=None)
    )
    agreed = Counter(
        (user, verdict == theirs)
        for answers in twice
        for user, verdict in answers.items()
        for other, theirs in answers.items()
        if other != user
    )
    by_user = {row["user"]: row for row in counts}
    people = [
        Person(
            user,
            row["answers"],
            row["this_week"],
            median(seconds[user.pk]) if seconds[user.pk] else None,
            Tally(row["unsure"], row["answers"]),
            Tally(
                agreed[user.pk, True], agreed[user.pk, True] + agreed[user.pk, False]
            ),
            Tally(row["passed"], row["tests"]),
            row["overruled"],
        )
        for user in User.objects.filter(pk__in=by_user).order_by("username")
        for row in [by_user[user.pk]]
    ]
    return Report(
        people,
        krippendorff_alpha([*answers.values()] for answers in twice),
        len(twice),
        pace(dataset),
        known_answers.known(dataset).values("task").distinct().count(),
    )


def _answered_twice(given: QuerySet[Judgement]) -> list[dict[int, str]]:
    """Each person's verdict, for the pairs that chance sent to two.

    Those picked as doubtful would lower agreement.
    """
    blind = given.filter(
        task__overlap__gt=1,
        task__kind=Task.Kind.PAIR,
        verdict__in=DEFINITE,
        is_ruling=False,
    )
    tasks: dict[int, dict[int, str]] = defaultdict(dict)
    drawn = blind.exclude(task__cause=Task.Cause.DOUBTED).order_by("pk")
    for task, user, verdict in drawn.values_list("task", "user", "verdict"):
        tasks[task].setdefault(user, verdict)
    return [answers for answers in tasks.values() if len(answers) > 1]


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """For nominal answers, a sequence to each question. 1 is full agreement, and 0 what
    chance would give.

    None when no question has two answers, or when only one answer was ever given.
    """
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for answers in units:
        if len(answers) > 1:
            counts = Counter(answers)
            totals += counts
            observed += _unlike_pairs(counts) / (len(answers) - 1)
    return (
        1 - observed * (totals.total() - 1) / _unlike_pairs(totals)
        if len(totals) > 1
        else None
    )


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())
