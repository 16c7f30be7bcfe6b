"""How many more answers the live run's figures need, and how long they would take."""

from dataclasses import dataclass
from math import ceil
from statistics import median

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation import queue, team
from annotation.models import Purpose
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.runs import overview
from evaluation.audits import Snapshot
from evaluation.stats.planning import pairs_for_precision, records_for_recall
from evaluation.stats.tallies import UNSURE, Cell, Tally, tally_frame

# Seconds for an answer, until the team's own have been timed.
USUAL_SECONDS = {Purpose.AUDIT: 8, Purpose.RECORD_AUDIT: 45}
MANY_CANDIDATES = 10**9


@dataclass(frozen=True)
class Plan:
    purpose: Purpose
    margin: float
    answers: int | None  # None when no feasible number would do
    waiting: int
    seconds: float
    is_timed: bool

    @property
    def minutes(self) -> int:
        return ceil((self.answers or 0) * self.seconds / 60)

    @property
    def to_queue(self) -> int:
        return max((self.answers or 0) - self.waiting, 0)

    @property
    def sentence(self) -> str:
        facts = {
            "figure": _("Precision") if self.purpose == Purpose.AUDIT else _("Recall"),
            "points": 100 * self.margin,
            "answers": f"{self.answers or 0:,}",
            "time": self._time,
        }
        if self.answers is None:
            return (
                _(
                    "%(figure)s cannot be measured to ±%(points)g points with any "
                    "feasible number of answers."
                )
                % facts
            )
        if not self.answers:
            return _("%(figure)s is known to ±%(points)g points.") % facts
        if self.purpose == Purpose.AUDIT:
            return (
                ngettext(
                    "For precision to within %(points)g points you need about "
                    "%(answers)s more answer, %(time)s.",
                    "For precision to within %(points)g points you need about "
                    "%(answers)s more answers, %(time)s.",
                    self.answers,
                )
                % facts
            )
        return (
            ngettext(
                "For recall to within %(points)g points you need about %(answers)s "
                "more record audited, %(time)s.",
                "For recall to within %(points)g points you need about %(answers)s "
                "more records audited, %(time)s.",
                self.answers,
            )
            % facts
        )

    @property
    def _time(self) -> str:
        text = (
            _("%(duration)s at your team’s pace")
            if self.is_timed
            else _("%(duration)s at a guessed %(seconds)s s each")
        )
        return text % {"duration": duration(self.minutes), "seconds": self.seconds}


def duration(minutes: int) -> str:
    if minutes < 2 * 60:
        return ngettext(
            "about %(count)s minute", "about %(count)s minutes", minutes
        ) % {"count": minutes}
    hours = round(minutes / 60)
    return ngettext("about %(count)s hour", "about %(count)s hours", hours) % {
        "count": hours
    }


def plans(dataset: Dataset, margin: float) -> list[Plan]:
    """For precision and for recall, each to within `margin` either way."""
    if not dataset.generation:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    audit = (
        dataset.audits.filter(run__number=dataset.generation).order_by("number").last()
    )
    snapshot, totals = Snapshot(audit) if audit else None, overview.totals(dataset)
    whole = (
        tally_frame(snapshot.frame, snapshot.answers.only(_untied(snapshot)))
        if snapshot
        else _unaudited(dataset)
    )
    asked, recall = (
        (len(snapshot.served_records), snapshot.figures.recall)
        if snapshot
        else (0, None)
    )
    size, duplicated = (
        sum(audit.record_sizes) if audit else totals["records"],
        totals["duplicates"] + totals["clusters"],
    )
    pairs = pairs_for_precision(whole, margin)
    # The plan takes them as answered, so they are part of what is needed.
    repeats = queue.open_tasks(dataset, Purpose.AUDIT).exclude(earlier=None).count()
    needed = {
        Purpose.AUDIT: None if pairs is None else pairs + repeats,
        Purpose.RECORD_AUDIT: records_for_recall(
            size, duplicated, asked, recall, margin
        )
        if size
        else None,
    }
    return [
        Plan(
            purpose,
            margin,
            answers,
            queue.open_tasks(dataset, purpose).count() if audit else 0,
            *pace(dataset, purpose),
        )
        for purpose, answers in needed.items()
    ]


def pace(dataset: Dataset, purpose: Purpose = Purpose.AUDIT) -> tuple[float, bool]:
    """Seconds for an answer, and whether they are the team's own."""
    if purpose == Purpose.RECORD_AUDIT:
        timed = (
            dataset.judgements.filter(purpose=purpose)
            .order_by("-pk")
            .values_list("seconds", flat=True)
        )
        seconds = [one for one in timed[: team.RECENT] if one is not None]
        own = median(seconds) if len(seconds) >= team.LEAST_TIMED else None
    else:
        own = team.pace(dataset)
    return own or USUAL_SECONDS[purpose], own is not None


def _untied(snapshot: Snapshot) -> list[bool]:
    """A tie is unsure only until its next look."""
    awaited = {task.pair for task in snapshot.awaited}
    return [
        verdict != UNSURE or task.pair not in awaited
        for task, verdict in zip(
            snapshot.served_pairs, snapshot.answers.verdict, strict=True
        )
    ]


def _unaudited(dataset: Dataset) -> Tally:
    sizes = dataset.live_clusters.values_list("size").annotate(Count("pk"))
    merged = sum(count * size * (size - 1) // 2 for size, count in sizes)
    return Tally((Cell(merged, 0, 0, 0), Cell(MANY_CANDIDATES, 0, 0, 0)))
