"""Adding, updating and withdrawing records, and seeing that first.

An import is one transaction: it all happens, or none of it.
"""

from collections import deque
from collections.abc import Container, Mapping
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.accounts.models import User
from catalog.clusters import withdrawals
from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.imports import comparability, holds, own_exports, undoing, versions
from catalog.imports.changes import STATES, Changes, Sample
from catalog.imports.layout import Layout, Map
from catalog.imports.options import Options
from catalog.imports.versions import Identity
from catalog.models import Dataset, Import
from catalog.models.datasets import ID
from dedup_engine.progress import Progress, silent

__all__ = ["Options"]


@dataclass(frozen=True)
class Preview:
    """It reads like an `Import`."""

    added: int
    updated: int
    unchanged: int
    withdrawn: int
    notes: list[str]
    examples: dict[str, list[Sample]]
    mapping: Map
    holds: list[str]  # why it would take force


def lay_out(dataset: Dataset, sheet: Sheet, file_name: str, options: Options) -> Layout:
    """The dataset need not be saved."""
    datasets.check_name(dataset.name)
    if not sheet.rows:
        raise Refusal(_("%(file)s has a header but no rows.") % {"file": file_name})
    return Layout(dataset, own_exports.as_stored(dataset, sheet, file_name), options)


def preview(layout: Layout, options: Options) -> Preview:
    """Refuses what an import would, but only lists what would hold it."""
    changes, notes = _compare(layout, options)
    columns.with_rules(
        list(layout.kind_of.items()), layout.dataset.rules, options.rules
    )
    if options.reference:
        datasets.master_list(
            options.reference, [*layout.known_sources, *layout.sources]
        )
    reasons = list(holds.before_storing(changes))
    deque(changes, maxlen=0)
    return Preview(
        **changes.counts,
        notes=notes,
        examples=changes.examples,
        mapping={header: layout.mapping[header] for header in layout.headers},
        holds=[*reasons, *holds.after_comparing(changes)],
    )


def import_sheet(
    name: str,
    sheet: Sheet,
    file_name: str,
    options: Options,
    user: User | None = None,
    progress: Progress = silent,
) -> Import:
    """Creates the dataset if need be. Call it through `annotation.record_changes`."""
    datasets.check_name(name)
    with transaction.atomic():
        dataset = Dataset.objects.get_or_create(name=name)[0].lock()
        progress("storing", 0)
        layout = lay_out(dataset, sheet, file_name, options)
        changes, notes = _compare(layout, options)
        _hold(list(holds.before_storing(changes)), options)
        with undoing.undoable(dataset, file_name, user) as batch:
            for some in changes:
                progress(
                    "storing", min(sum(changes.counts.values()) / len(sheet.rows), 1)
                )
                versions.write(dataset, batch, some)
            _hold(list(holds.after_comparing(changes, options.quotes_records)), options)
            withdrawals.withdraw(dataset, list(changes.leaving), dataset.last_change)
            vars(batch).update(changes.counts, notes=notes)
            batch.way_back = {"returned": changes.returning}
            _remember(dataset, layout, changes)
            datasets.configure(
                dataset,
                rules=options.rules,
                preset=options.preset,
                scope=options.scope,
                reference=options.reference,
            )
    return batch


def store(
    dataset: Dataset,
    batch: Import,
    records: Mapping[Identity, dict[str, str]],
    whole: Container[Identity],
) -> None:
    """Under the lock: add and update records, and count them in `batch`.

    Those that are `whole` keep none of their values.
    """
    dataset.next_change()
    known, kinds = versions.known_versions(dataset, records), dict(dataset.columns)
    changes = []
    for (source, key), cells in records.items():
        old, mapping = known.get((source, key)), dataset.mapping_of(source)
        kept = None if (source, key) in whole else old
        changes.append(versions.merged(source, key, kept, cells, mapping, kinds))
        changes[-1].old = old
    for state in (one.state for one in changes):
        setattr(batch, state, getattr(batch, state) + 1)
    versions.write(dataset, batch, changes)
    batch.save()


def summary(batch: Import | Preview) -> str:
    counts = {name: f"{getattr(batch, name):,}" for name in STATES}
    return (
        _(
            "%(added)s added, %(updated)s updated, %(unchanged)s unchanged, "
            "%(withdrawn)s withdrawn."
        )
        % counts
    )


def _compare(layout: Layout, options: Options) -> tuple[Changes, list[str]]:
    known = layout.known_sources
    if (
        known
        and "" not in known
        and not layout.has_source_column
        and not options.source
    ):
        raise Refusal(
            _(
                "This dataset’s records have sources (%(names)s), but the file has no "
                "source column. Say which source it is, or name a new one."
            )
            % {"names": ", ".join(known[:10])},
            "source",
        )
    changes = Changes(layout, options.replace_source)
    notes = [*layout.sheet.notes, *layout.notes, *comparability.check(layout, options)]
    if not layout.headers_of(ID, layout.sources[0]):
        notes.append(
            _(
                "There is no id column, so a row that is edited later will count as a "
                "new record."
            )
        )
    if changes.erased:
        message = _("Rows left out, since their records were erased: %(count)s.")
        notes.append(message % {"count": len(changes.erased)})
    if moved := [
        f"{header} → {' + '.join(to)}"
        for header, to in layout.mapping.items()
        if to != [header]
    ]:
        notes.append(
            _("Columns were lined up: %(pairs)s.") % {"pairs": "; ".join(moved)}
        )
    return changes, notes


def _hold(reasons: list[str], options: Options) -> None:
    if reasons and not options.force:
        raise Refusal(
            " ".join([*reasons, _("To go on all the same, force the import.")]), "force"
        )


def _remember(dataset: Dataset, layout: Layout, changes: Changes) -> None:
    dataset.columns = [[column, kind] for column, kind in layout.kind_of.items()]
    mappings = dataset.mappings | {
        source: [[header, to] for header, to in mapping.items()]
        for source, mapping in changes.mappings.items()
    }
    dataset.mappings = {source: own for source, own in mappings.items() if own}
    dataset.save(update_fields=["columns", "mappings"])
