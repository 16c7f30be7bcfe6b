from django import template

from annotation.models import Policy, Purpose
from annotation.queue import leases
from catalog.models import Dataset

register = template.Library()


@register.simple_tag(takes_context=True)
def waiting_work(context: template.Context, dataset: Dataset) -> dict[str, int]:
    """The tasks that the reader may be asked, by purpose and for the labelling page;
    and a lead's cases.
    """
    counts = leases.work_for(dataset, context.get("user")).open
    cases = dataset.judgements.for_lead().count() if context.get("can_lead") else 0
    return {
        **counts,
        "tasks": sum(counts.values()) - counts[Purpose.RECORD_AUDIT],
        "cases": cases,
    }


@register.simple_tag
def guidelines(dataset: Dataset) -> str:
    return Policy.of(dataset).guidelines
