from django import template

from catalog.models import Dataset

register = template.Library()


@register.simple_tag
def open_alerts(dataset: Dataset) -> int:
    return dataset.alerts.filter(closed_at=None, dismissed_at=None).count()
