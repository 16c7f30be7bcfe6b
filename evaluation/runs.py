"""The job of a run.

It is here since it may retrain the model, and it renews the review queue.
"""

import logging

from annotation.queue import review
from catalog import runs
from catalog.jobs.leases import Lease
from evaluation import training
from evaluation.training import examples

logger = logging.getLogger(__name__)


def run(lease: Lease, full: bool = False) -> str:
    reading = runs.read(lease, full)
    examples.keep(lease)
    if runs.flag_outdated_model(lease, reading.evidence):
        training.retrain(lease, reading.folder)
    message = runs.publish(lease, reading)
    try:
        review.renew(lease.dataset)
    except Exception:  # the run is live by now, so its job must not read as failed
        logger.exception("The review queue of %s was not renewed", lease.dataset.name)
    return message
