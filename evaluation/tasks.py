"""What Celery calls."""

import logging

from celery import shared_task

from catalog.models import Dataset

logger = logging.getLogger(__name__)


@shared_task
def watch() -> None:
    from evaluation.watching import look_after  # loads scipy, which the scheduler itself never needs

    for dataset in Dataset.objects.order_by("pk"):
        try:
            look_after(dataset)
        except Exception:  # one dataset's trouble must not leave the others unwatched
            logger.exception("Watching %s failed", dataset.name)
