"""The jobs that publish a run.

They are here since a run may retrain the model, and both renew the review queue.
"""

import logging

from annotation.queue import review
from catalog import runs
from catalog.jobs.leases import Lease
from catalog.runs import adopting
from evaluation import training
from evaluation.training import examples

logger = logging.getLogger(__name__)


def run(lease: Lease, full: bool = False) -> str:
    reading = runs.read(lease, full)
    examples.keep(lease)
    if runs.flag_outdated_model(lease, reading.evidence):
        training.retrain(lease, reading.folder)
    return _then_review(lease, runs.publish(lease, reading))


def adopt(lease: Lease, file: str, name: str) -> str:
    examples.keep(lease)
    return _then_review(lease, adopting.adopt(lease, file, name))


def _then_review(lease: Lease, message: str) -> str:
    try:
        review.renew(lease.dataset)
    except Exception:  # the run is live by now, so its job must not read as failed
        logger.exception("The review queue of %s was not renewed", lease.dataset.name)
    return message
