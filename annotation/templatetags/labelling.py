from django import template

from annotation import queue
from catalog.models import Dataset

register = template.Library()


@register.simple_tag
def waiting_work(dataset: Dataset) -> dict[str, int]:
    """Open tasks by purpose and in all, and the answers that are held."""
    counts = queue.open_counts(dataset)
    return {**counts, "tasks": sum(counts.values()), "held": dataset.judgements.held().count()}
