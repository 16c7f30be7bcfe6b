"""The demo's datasets: generated, matched, audited by a simulated moderator, and with questions waiting."""

from collections.abc import Callable, Mapping

from django.db import transaction

from annotation import judgements, queue
from annotation.models import Judgement, Purpose, Verdict
from catalog import datasets, importing
from catalog.files.reading import sheet_from_objects
from catalog.files.writing import save_table
from catalog.models import Dataset, Job
from twinsift.demo.listings import generate_listings

NAME = "demo-listings"
AUDIT_QUESTIONS, TRAINING_QUESTIONS, SEED = 400, 50, 1


def prepare(perform: Callable[..., None], say: Callable[[str], None]) -> Dataset:
    """Do whatever an earlier start has not, and leave alone what people did since."""
    generated = generate_listings()
    dataset = Dataset.objects.filter(name=NAME).first()
    if dataset is None:
        say(f"Generating {len(generated.rows):,} property listings...")
        with transaction.atomic():
            sheet = sheet_from_objects(generated.rows)
            dataset = importing.import_sheet(NAME, sheet, "generated", importing.Options(preset="listings")).dataset
            datasets.configure(dataset, is_generated=True, always_index=True)
            dataset.folder.mkdir(parents=True)
            save_table(dataset.folder / "truth.csv", ["id", "entity"], generated.truth.items())
    if dataset.is_generated and not dataset.judgements.exists():
        perform(dataset, Job.Kind.RUN)
        perform(dataset, Job.Kind.SAMPLE, purpose=Purpose.TRAIN, count=TRAINING_QUESTIONS, seed=SEED)
        perform(dataset, Job.Kind.SAMPLE, purpose=Purpose.AUDIT, count=AUDIT_QUESTIONS, seed=SEED)
        say("Answering the audit from the generator's truth (simulated labels)...")
        _simulate_audit(dataset, generated.truth)
    return dataset


def _simulate_audit(dataset: Dataset, truth: Mapping[str, str]) -> None:
    author = judgements.Author(None, Judgement.Channel.SIMULATED)
    with transaction.atomic():
        for task in queue.open_tasks(dataset, Purpose.AUDIT).select_related("left", "right"):
            same = truth[task.left.key] == truth[task.right.key]
            judgements.answer(dataset, author, task, Verdict.SAME if same else Verdict.DIFFERENT)
