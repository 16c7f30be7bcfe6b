from django import template

from catalog.models import Dataset
from evaluation.training import challenges
from evaluation.training.training_labels import retracted_from, training_labels
from evaluation.tuning import switches

register = template.Library()


@register.simple_tag
def open_alerts(dataset: Dataset) -> int:
    return dataset.alerts.filter(closed_at=None, dismissed_at=None).count()


@register.inclusion_tag("evaluation/retracted.html", takes_context=True)
def retracted_labels(context: template.Context, dataset: Dataset) -> dict[str, object]:
    version = dataset.active_model
    count = retracted_from(version) if version else 0
    kinds = set(training_labels(dataset).values()) if count else set()
    return {
        "dataset": dataset,
        "count": count,
        "can_train": len(kinds) == 2,
        **{name: context.get(name) for name in ("can_lead", "csrf_token")},
    }


register.simple_tag(challenges.questions_left)
register.simple_tag(switches.chosen_by_hand)
