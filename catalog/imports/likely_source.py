"""Which known source a file with no source column seems to come from."""

from collections import Counter

from catalog.errors import Refusal
from catalog.imports.identity import identify
from catalog.imports.layout import Layout
from catalog.imports.matching_columns import MOST_KNOWN, is_unrelated
from catalog.models import RecordVersion
from dedup_engine.mapping.identity import same_name


def likely_source(layout: Layout, stem: str) -> str | None:
    """The one that has its records, or its name, or its unusual headers."""
    dataset = layout.dataset
    try:
        rows = {key: at for _source, key, at in identify(layout)[:MOST_KNOWN]}
    except Refusal:  # the preview will say why
        rows = {}
    stored = RecordVersion.objects.current().filter(
        record__dataset=dataset, record__key__in=rows, record__withdrawn=False
    )
    related, known = Counter[str](), Counter[str]()
    for source, key, values in stored.values_list(
        "record__source", "record__key", "values"
    ):
        old, new = (
            {"": " ".join(one)}
            for one in (values.values(), layout.sheet.rows[rows[key]])
        )
        known[source] += 1
        related[source] += not is_unrelated(old, new, [""])
    found = [
        source for source, count in related.most_common() if 2 * count > known[source]
    ]
    found += filter(None, [same_name(stem, layout.known_sources)])
    found += [
        source
        for source in layout.known_sources
        if source in dataset.mappings
        and dataset.mapping_of(source).keys() <= {*layout.headers}
    ]
    return next(iter(found), None)
