"""Imports that look like mistakes. They wait for a person to force them."""

from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _

from catalog.bulk import batches
from catalog.imports.changes import Changes
from catalog.imports.identity import has_ids, is_made_up
from catalog.imports.versions import filled, known_versions
from catalog.models import RecordVersion

MOST_EXAMINED = 1000


def before_storing(changes: Changes) -> Iterator[str]:
    """A file that names its records in another way than the dataset does would add each
    of them a second time.
    """
    dataset, layout = changes.dataset, changes.layout
    if not layout.known_sources:
        return
    first_key = {source: key for source, key, _at in reversed(changes.rows)}
    for source in first_key.keys() & set(layout.known_sources):
        if has_ids(dataset, source) == is_made_up(first_key[source]):
            yield (
                _("The file has no id column, so known records would be added again.")
                if is_made_up(first_key[source])
                else _(
                    "The dataset was imported without ids, so known records would be "
                    "added again."
                )
            )
            return
    if "" not in layout.known_sources:
        return
    some = [
        row for row in changes.rows[:: len(changes.rows) // MOST_EXAMINED + 1] if row[0]
    ]
    unsourced = known_versions(dataset, (("", key) for _source, key, _at in some))
    for _source, key, at in some:
        cells = filled(layout.cells_of(layout.sheet.rows[at]))
        version = unsourced.get(("", key))
        if (
            version
            and not version.record.withdrawn
            and version.values.items() <= cells.items()
        ):
            yield _(
                "The dataset has “%(id)s” with no source, so this file would add it "
                "again."
            ) % {"id": key}
            return


def after_comparing(changes: Changes, quotes_records: bool = True) -> Iterator[str]:
    """Before anything is withdrawn."""
    for source, count in changes.unrelated.items():
        is_most = 2 * count > changes.compared[source]
        # One record at a time may become anything.
        if is_most and count > 1:
            sample = changes.first_unrelated[source]
            before, after = next(iter(sample.changes.values()))
            if not quotes_records:
                before, after = sample.id, "…"
            yield _(
                "Most known ids (%(count)s of %(known)s) would get unrelated content: "
                "“%(before)s” would become “%(after)s”. If this file is another "
                "supplier’s, give it a source of its own."
            ) % {
                "count": count,
                "known": changes.compared[source],
                "before": before[:60],
                "after": after[:60],
            }
    for source, count in Counter(changes.leaving.values()).items():
        held = count + changes.known[source]
        if 2 * count > held:
            yield _(
                "This would withdraw most records of “%(source)s” (%(count)s of "
                "%(held)s)."
            ) % {"count": count, "held": held, "source": source or _("no source")}
        elif not source and (file := _other_supplier(changes)):
            yield _(
                "This would withdraw records that came from %(file)s, which may be "
                "another supplier’s. Give each supplier a source."
            ) % {"file": file}


def _other_supplier(changes: Changes) -> str | None:
    """With no sources, only files tell suppliers apart: a file that knew no earlier
    record, and of whose own this one lists none.
    """
    separate = changes.dataset.imports.filter(added__gt=1, updated=0, unchanged=0)
    firsts = RecordVersion.objects.filter(
        number=1, origin__in=separate, record__source=""
    )
    leaving = Counter(
        origin
        for ids in batches(changes.leaving)
        for origin in firsts.filter(record__in=ids).values_list("origin", flat=True)
    )
    for origin, count in leaving.items():
        if count == firsts.filter(origin=origin, record__withdrawn=False).count():
            return separate.get(pk=origin).file_name
    return None
