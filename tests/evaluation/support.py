"""Generated listings whose truth is known, and short ways to audit them."""

from annotation import queue
from annotation.models import Purpose
from catalog import jobs
from catalog.models import Job
from evaluation import reports
from evaluation.simulation.simulated import Moderators
from twinsift.demo.listings import generate_listings

GENERATED = generate_listings(400, seed=3)


def entities(dataset):
    return {
        pk: GENERATED.truth[key] for pk, key in dataset.records.values_list("pk", "key")
    }


def sample(dataset, purpose, count, seed=1, **options):
    jobs.perform_here(
        dataset, Job.Kind.SAMPLE, purpose=purpose, count=count, seed=seed, **options
    )
    return list(queue.open_tasks(dataset, purpose).select_related("left", "right"))


def label(dataset, purpose, count, seed=1, error_rate=0):
    sample(dataset, purpose, count, seed)
    Moderators(dataset, entities(dataset), error_rate).work(purpose)


def audit(dataset, pairs=200, records=0):
    label(dataset, Purpose.AUDIT, pairs)
    if records:
        label(dataset, Purpose.RECORD_AUDIT, records)


def report(dataset):
    dataset.refresh_from_db()
    return reports.with_mistakes(dataset)
