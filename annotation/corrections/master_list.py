"""Making a new place part of the master list."""

from django.db import transaction
from django.utils.translation import gettext as _

from annotation import corrections, record_changes
from annotation.answers.judgements import Author
from annotation.models import Judgement, Verdict
from catalog.display import browsing
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.imports import importing
from catalog.models import Dataset
from catalog.models.datasets import ID, SOURCE


def add(
    dataset: Dataset, author: Author, cluster: int, seen: str | None = None
) -> Judgement:
    """Copy a cluster's fullest record into the master list, and merge the copy with the
    cluster.
    """
    with transaction.atomic():
        corrections.members_of(dataset.lock(), cluster, seen)
        [view] = browsing.views(dataset, [cluster])
        if not dataset.reference or dataset.reference in view.sources:
            raise Refusal(
                _(
                    "Only a cluster with no record of the master list can be added to "
                    "it."
                )
            )
        fullest = max(view.members, key=lambda member: len(member.values))
        column = {kind: name for name, kind in reversed(dataset.columns)}
        values = {
            name: text for name, text in fullest.values.items() if name in dataset.kinds
        }
        values[column[SOURCE]] = dataset.reference
        if ID in column:
            values[column[ID]] = f"place-{dataset.last_cluster + 1}"
        name = _("New place from %(record)s") % {"record": fullest.record}
        batch = record_changes.import_sheet(
            dataset.name,
            sheet_from_objects([values]),
            name,
            importing.Options(),
            author.user,
        )
        if batch.unchanged:
            raise Refusal(_("The master list already has that record."))
        batch.way_back = None  # the correction is what a person undoes
        batch.save(update_fields=["way_back"])
        copy = dataset.lock().records.get(changed=dataset.records_changed)
        copy.added_by_hand = True
        copy.save(update_fields=["added_by_hand"])
        return corrections.correct(
            dataset,
            author,
            Verdict.MERGE,
            [[*view.record_ids, copy.pk]],
            added_record_id=copy.pk,
        )
