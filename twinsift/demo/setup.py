"""The demo's datasets.

The listings are matched, audited by a simulated moderator, and have questions waiting.
"""

from collections.abc import Callable, Mapping

from django.db import transaction

from annotation import record_changes
from annotation.models import Purpose
from catalog import datasets, jobs
from catalog.files.objects import sheet_from_objects
from catalog.files.writing import save_table
from catalog.imports import importing
from catalog.models import Dataset, Job
from evaluation.simulation.simulated import Moderators
from twinsift.demo import Generated
from twinsift.demo.catalogue import generate_catalogue
from twinsift.demo.hotels import MASTER, generate_hotels
from twinsift.demo.listings import generate_listings
from twinsift.demo.pictures import draw_pictures

LISTINGS = "demo-listings"
OTHERS = (
    (
        "demo-hotels",
        generate_hotels,
        importing.Options(preset="places", reference=MASTER),
    ),
    ("demo-catalogue", generate_catalogue, importing.Options(preset="products")),
)
AUDIT_QUESTIONS, AUDIT_RECORDS, TRAINING_QUESTIONS, SEED = 400, 150, 50, 1


def prepare_listings(
    perform: Callable[..., None], say: Callable[[str], None]
) -> Dataset:
    """Do whatever an earlier start has not, and leave alone what people did since."""
    dataset = Dataset.objects.filter(name=LISTINGS).first()
    if dataset and (dataset.judgements.exists() or not dataset.is_generated):
        return dataset
    say("Generating property listings and their pictures...")
    generated = generate_listings()
    dataset = dataset or _create(
        LISTINGS, generated, importing.Options(preset="listings")
    )
    draw_pictures(generated, dataset.photo_folder)
    perform(dataset, Job.Kind.RUN)
    perform(
        dataset,
        Job.Kind.SAMPLE,
        purpose=Purpose.TRAIN,
        count=TRAINING_QUESTIONS,
        seed=SEED,
    )
    perform(
        dataset,
        Job.Kind.SAMPLE,
        purpose=Purpose.AUDIT,
        count=AUDIT_QUESTIONS,
        seed=SEED,
    )
    perform(
        dataset,
        Job.Kind.SAMPLE,
        purpose=Purpose.RECORD_AUDIT,
        count=AUDIT_RECORDS,
        seed=SEED,
    )
    say("Answering the audit from the generator's truth (simulated labels)...")
    _simulate_audit(dataset, generated.truth)
    return dataset


def queue_others() -> None:
    """The workers match the hotels and the catalogue while the listings are being
    looked at.
    """
    for name, generate, options in OTHERS:
        if not Dataset.objects.filter(name=name).exists():
            with transaction.atomic():
                jobs.submit(_create(name, generate(), options), Job.Kind.RUN)


def _create(name: str, generated: Generated, options: importing.Options) -> Dataset:
    with transaction.atomic():
        dataset = record_changes.import_sheet(
            name, sheet_from_objects(generated.rows), "generated", options
        ).dataset
        datasets.configure(dataset, is_generated=True)
        dataset.folder.mkdir(parents=True)
        save_table(
            dataset.folder / "truth.csv", ["id", "entity"], generated.truth.items()
        )
    return dataset


def _simulate_audit(dataset: Dataset, truth: Mapping[str, str]) -> None:
    moderators = Moderators(
        dataset,
        {pk: truth[key] for pk, key in dataset.records.values_list("pk", "key")},
    )
    moderators.work(Purpose.AUDIT)
    moderators.work(Purpose.RECORD_AUDIT)
