"""A task as the labelling page shows it."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string

from annotation.models import Purpose, Task
from catalog import records
from catalog.clusters import parts
from catalog.clusters.generation import Generation
from catalog.display import explanations, side_by_side
from catalog.models import Dataset, Role
from catalog.views.base import dataset_page

LOADED_AHEAD = 8
REASONS_PER_PART = 3
# The record audit has a screen of its own.
PURPOSES = {
    purpose.value: purpose.label
    for purpose in Purpose
    if purpose != Purpose.RECORD_AUDIT
}


def of(dataset: Dataset, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    versions = records.current_versions(
        record for task in tasks for record in task.record_ids
    )
    cards = []
    for task in tasks:
        members = [versions[record] for record in task.record_ids]
        context = side_by_side.lay_out(
            dataset, members, task.parts, task.part_groups
        ) | {
            "dataset": dataset,
            "task": task,
            "groups": len(members) > 2,
            "explains": _is_explained(task),
        }
        cards.append(
            {
                "task": task.token,
                "html": render_to_string("annotation/task_card.html", context),
                "purpose": task.purpose,
                "versions": [member.number for member in members],
            }
        )
    return cards


def _is_explained(task: Task) -> bool:
    """A second look is at a person's answer, so it too must not lean on the model."""
    return task.purpose == Purpose.REVIEW and task.cause != Task.Cause.DOUBTED


@dataset_page(needs=Role.MODERATOR)
def reasons(request: HttpRequest, dataset: Dataset, token: str) -> HttpResponse:
    """What the model makes of a review task: of each part, or of the weakest pair.

    It comes after the card, which must not wait for the model.
    """
    task, live = get_object_or_404(dataset.tasks, token=token), Generation.live(dataset)
    if not _is_explained(task):
        raise Http404
    if task.parts[1:]:
        opinions = opinions_on(dataset, parts.describe(live, task.divided))
        return render(request, "annotation/reasons.html", {"opinions": opinions})
    pairs = live.among(task.record_ids)
    context: dict[str, Any] = {}
    if len(pairs.scores):
        [(*pair, score)] = pairs.scored([pairs.scores.argmin()])
        context = {
            "score": score,
            "reasons": explanations.worded_reasons(dataset, [(pair[0], pair[1])])[0],
            "numbers": sorted(task.record_ids.index(one) + 1 for one in pair),
            "is_group": task.kind == Task.Kind.GROUP,
        }
    return render(request, "annotation/reasons.html", context)


def opinions_on(dataset: Dataset, found: Sequence[parts.Part]) -> list[dict[str, Any]]:
    links = [part.link for part in found]
    return [
        {"score": part.score, "reasons": reasons}
        for part, reasons in zip(
            found,
            explanations.worded_reasons(dataset, links, REASONS_PER_PART),
            strict=True,
        )
    ]
