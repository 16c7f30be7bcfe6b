"""Whether a file's sources can be compared with the others at all."""

from collections import Counter, defaultdict

from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.imports.versions import known_versions
from dedup_engine.presets.prepared import scope_of
from dedup_engine.schema import Kind
from dedup_engine.settings import Preset, Scope, Settings

MOST_EXAMINED = 200


def check(layout: Layout, options: Options) -> list[str]:
    """Refuses a source that shares no column with any other. Gives notes."""
    dataset = layout.dataset
    scope = dataset.scope if options.scope is None else options.scope
    settings = Settings(
        {}, Preset(options.preset or dataset.preset), Scope(scope) if scope else None
    )
    if scope_of(settings) == Scope.within_source:
        return []
    compared = {
        name
        for name, kind in layout.kind_of.items()
        if kind in set(Kind) - {Kind.ignore}
    }
    known = compared & dataset.kinds.keys()
    sizes, fills = Counter(layout.sampled_sources), defaultdict[str, set[str]](set)
    mappings = {source: layout.mapping_of(source) for source in sizes}
    for header, cells in layout.sample.items():
        for source in {
            one for one, cell in zip(layout.sampled_sources, cells, strict=True) if cell
        }:
            fills[source].update(compared.intersection(mappings[source][header]))
    holders = Counter(column for own in fills.values() for column in own)
    notes = []
    for source, own in fills.items():
        others = known | {
            name for name, count in holders.items() if count > (name in own)
        }
        if not own or not others or (sizes[source] < 2 <= len(sizes)):
            continue
        names = sorted(name for name in known if layout.kind_of[name] == "name")
        lacks_name = names and own.isdisjoint(names) and len(sizes) == 1
        if not (own.isdisjoint(others) or lacks_name) or _updates_records(layout):
            continue
        if own.isdisjoint(others):
            raise Refusal(
                _(
                    "The sources share no comparable column: “%(source)s” has %(own)s, "
                    "and the others have %(others)s. Map the columns that say the same."
                )
                % {
                    "source": source or _("no source"),
                    "own": ", ".join(sorted(own)),
                    "others": ", ".join(sorted(others)),
                },
                "schema",
            )
        notes.append(
            _(
                "No column of the file was matched to “%(name)s”, so few of its "
                "records may match."
            )
            % {"name": names[0]}
        )
    return notes


def _updates_records(layout: Layout) -> bool:
    """Then it may bring any columns."""
    some = list(zip(layout.sampled_sources, layout.sampled_ids(), strict=False))
    some = some[:: len(some) // MOST_EXAMINED + 1] if layout.known_sources else []
    return any(
        not one.record.withdrawn
        for one in known_versions(layout.dataset, some).values()
    )
