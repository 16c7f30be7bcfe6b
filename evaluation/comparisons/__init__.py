"""Comparing two runs, ours or adopted, by the pairs on which they differ.

`rounds` asks the questions, for this and for the gate.
"""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation import queue
from catalog.accounts.models import User
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.models import Dataset, Run
from catalog.runs import results
from evaluation import audits
from evaluation.comparisons import rounds
from evaluation.models import RunComparison
from evaluation.stats.disagreements import (
    Difference,
    count_disagreements,
    draw_disagreements,
    next_round,
)
from evaluation.stats.frame import OUTSIDE
from evaluation.stats.slips import Range

CHANGES = {
    "false_merges": gettext_lazy("False merges"),
    "misses": gettext_lazy("Missed pairs"),
    "errors": gettext_lazy("All errors"),
}


def start(
    dataset: Dataset, first: int, second: int, user: User | None = None
) -> RunComparison:
    """Queue the first round of questions, unless these runs are compared already."""
    runs = [_run(dataset, number) for number in (first, second)]
    if first == second:
        raise Refusal(_("Choose two different runs."))
    existing = dataset.comparisons.filter(first=runs[0], second=runs[1])
    if comparison := existing.first():
        return comparison
    # Of the records that both runs saw, and that can still be asked about.
    live = _run(dataset, dataset.generation)
    positions = ScoredPairs.of(live).positions
    one, other = (positions.align(results.load(run), OUTSIDE) for run in runs)
    withdrawn = list(
        dataset.records.filter(withdrawn=True).values_list("pk", flat=True)
    )
    shared = (one >= 0) & (other >= 0) & ~np.isin(positions.records, withdrawn)
    frame = audits.frame_of(live, np.where(shared, one, OUTSIDE))
    drawn = draw_disagreements(frame, one, other, dataset.uid.int % 2**32 + first)
    comparison = RunComparison(
        dataset=dataset,
        first=runs[0],
        second=runs[1],
        user=user,
        sizes=count_disagreements(frame, one, other),
        reserve=[positions.records[pairs].tolist() for pairs in drawn],
    )
    slips = audits.slips(dataset)
    with transaction.atomic():
        dataset.lock()
        if earlier := existing.first():
            return earlier
        comparison.save()
        _go_on(comparison, slips)
    return comparison


def _run(dataset: Dataset, number: int) -> Run:
    run = dataset.runs.exclude(published_at=None).filter(number=number).first()
    if run is None:
        raise Refusal(_("There is no run %(number)s.") % {"number": number})
    return run


def newest_first(dataset: Dataset) -> QuerySet[RunComparison]:
    return dataset.comparisons.select_related("first", "second").order_by("-pk")


def revisit(dataset: Dataset) -> list[str]:
    """Conclude, or ask further, where a round's questions are all answered."""
    ready = rounds.answered_in_full(dataset.comparisons.all(), "comparison")
    if not ready.exists():
        return []
    slips = audits.slips(dataset)
    with transaction.atomic():
        dataset.lock()
        for comparison in (found := list(ready)):
            _go_on(comparison, slips)
    return [in_words(describe(comparison, slips))[0] for comparison in found]


def _go_on(comparison: RunComparison, slips: Range) -> None:
    counts = next_round(
        rounds.sides(comparison, comparison.sizes),
        lambda sides: Difference.of(sides, slips).verdict != "undecided",
    )
    rounds.ask(comparison.dataset, comparison, counts)


def stop(comparison: RunComparison) -> None:
    """Its answers so far still give an interval."""
    with transaction.atomic():
        comparison.dataset.lock()
        queue.retire(comparison.questions.values_list("task", flat=True))
        comparison.is_open = False
        comparison.save(update_fields=["is_open"])


def describe(comparison: RunComparison, slips: Range) -> dict[str, Any]:
    """A verdict waits for the end of a round: looking sooner would spend confidence."""
    sides = rounds.sides(comparison, comparison.sizes)
    difference = Difference.of(sides, slips)
    verdict = difference.verdict if any(comparison.sizes) else "equal"
    return {
        "id": comparison.pk,
        "first": comparison.first.number,
        "second": comparison.second.number,
        "only_first": comparison.sizes[0],
        "only_second": comparison.sizes[1],
        "labels": round(sum(side.asked for side in sides)),
        "questions_left": rounds.left(comparison),
        "verdict": "open" if comparison.is_open else verdict,
        **asdict(difference),
    }


def in_words(facts: dict[str, Any]) -> list[str]:
    """The verdict, and what it rests on."""
    verdicts = {
        "open": _(
            "Runs %(first)s and %(second)s are not told apart yet. Questions left in "
            "this round: %(questions_left)s."
        ),
        "better": _("Run %(second)s makes fewer errors than run %(first)s."),
        "worse": _("Run %(second)s makes more errors than run %(first)s."),
        "undecided": _("The answers do not tell runs %(first)s and %(second)s apart."),
        "equal": _("Runs %(first)s and %(second)s merge the same pairs."),
    }
    basis = _(
        "Pairs that only run %(first)s merges: %(only_first)s. Only run %(second)s: "
        "%(only_second)s. Answered: %(labels)s."
    )
    return [verdicts[facts["verdict"]] % facts, basis % facts]
