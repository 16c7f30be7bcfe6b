"""One record to show for each cluster: by the dataset's rules, unless a moderator
picked otherwise.

They are worked out when read, so they are never out of step with the clusters.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.accounts.models import User
from catalog.clusters.generation import Generation
from catalog.clusters.merge_rules import (
    REPRESENTATIVE,
    Member,
    Merger,
    RecordRule,
    Rules,
    ValueRule,
    fields_of,
)
from catalog.errors import Refusal
from catalog.models import Dataset, Pick
from dedup_engine.schema import Kind


@dataclass(frozen=True)
class MergedRecord:
    cluster: int
    members: list[Member]  # the representative first
    origins: dict[str, Member]  # by column
    picks: dict[str, Pick]  # those in effect, by column

    @property
    def representative(self) -> Member:
        return self.members[0]

    @property
    def values(self) -> dict[str, str]:
        """Empty cells are left out. The id and the source are the representative's."""
        given = self.representative.values | {
            name: one.values.get(name, "") for name, one in self.origins.items()
        }
        return {name: text for name, text in given.items() if text}


def rules_of(dataset: Dataset) -> Rules:
    return Rules(**dataset.merge_rules)


def merger_of(dataset: Dataset) -> Merger:
    return Merger(
        rules_of(dataset), dataset.kinds, dataset.reference, dataset.notations
    )


def set_rules(dataset: Dataset, rules: Rules) -> None:
    kinds = dataset.kinds
    for name, rule in rules.columns.items():
        if name not in fields_of(kinds):
            raise Refusal(
                _("There is no column “%(name)s” that can have a rule.")
                % {"name": name}
            )
        _check_rule(dataset, rule, [*RecordRule.values, *ValueRule.values])
    _check_rule(dataset, rules.representative, RecordRule.values)
    for name, kind in (
        (rules.date_column, Kind.date),
        (rules.price_column, Kind.money),
    ):
        if name and kinds.get(name) != kind:
            raise Refusal(
                _("There is no column “%(name)s” of the kind “%(kind)s”.")
                % {"name": name, "kind": kind}
            )
    known = set(
        dataset.records.filter(source__in=rules.sources)
        .values_list("source", flat=True)
        .distinct()
    )
    if unknown := [source for source in rules.sources if source not in known]:
        raise Refusal(
            _("No record has the source “%(source)s”.") % {"source": unknown[0]}
        )
    datasets.configure(dataset, merge_rules=asdict(rules))


def _check_rule(dataset: Dataset, rule: str, allowed: list[str]) -> None:
    if rule not in allowed:
        raise Refusal(
            _("“%(rule)s” is not one of the rules: %(rules)s.")
            % {"rule": rule, "rules": ", ".join(allowed)}
        )
    if rule == RecordRule.CHEAPEST and Kind.money not in dataset.kinds.values():
        raise Refusal(_("The lowest price needs a column of the kind “money”."))


def merged(
    dataset: Dataset, clusters: Iterable[int] | None = None
) -> Iterator[MergedRecord]:
    """The merged record of each of these live clusters, or of all, in the order of
    their ids.
    """
    memberships = dataset.live_memberships
    picks = Pick.objects.filter(dataset=dataset)
    if clusters is not None:
        memberships = memberships.filter(cluster__in=list(clusters))
        picks = Pick.objects.filter(record__in=memberships.values("record"))
    picks_of = defaultdict(list)
    for one in picks.select_related("user"):
        picks_of[one.record_id].append(one)
    rows = (
        memberships.filter(record__versions__number=F("record__version"))
        .order_by("cluster")
        .values_list(*_ROW)
    )
    merger = merger_of(dataset)
    for cluster, group in groupby(rows.iterator(), key=itemgetter(0)):
        members = [Member(*row[1:]) for row in group]
        yield _merge(
            merger,
            cluster,
            members,
            [one for member in members for one in picks_of.get(member.record, ())],
        )


_ROW = (
    "cluster",
    "record_id",
    "record__source",
    "record__key",
    "record__changed",
    "record__versions__values",
)


def _merge(
    merger: Merger, cluster: int, members: list[Member], picks: list[Pick]
) -> MergedRecord:
    # Where clusters with picks of their own have been merged, the latest holds.
    latest = {one.column: one for one in sorted(picks, key=lambda one: one.pk)}
    picked = {name: one.record_id for name, one in latest.items()}
    ranked = merger.ranked(members, picked.get(REPRESENTATIVE))
    givers = {
        name: merger.giver(ranked, name, picked.get(name)) for name in merger.fields
    }
    origins = {
        column: giver
        for name, giver in givers.items()
        for column in merger.fields[name]
    }
    shown = {name: giver.record for name, giver in givers.items()} | {
        REPRESENTATIVE: ranked[0].record
    }
    in_effect = {
        name: one for name, one in latest.items() if shown.get(name) == one.record_id
    }
    return MergedRecord(cluster, ranked, origins, in_effect)


def pick(
    dataset: Dataset, user: User, cluster: int, column: str, record: int | None
) -> None:
    """Show this member's value of a column, or make it the representative.

    With no record, go back to the rules.
    """
    with transaction.atomic():
        live = Generation.live(dataset.lock())
        found = (
            list(merged(dataset, [cluster]))
            if 0 < cluster <= dataset.last_cluster
            else []
        )
        if not found:
            raise Refusal(_("There is no cluster %(id)s now.") % {"id": cluster})
        merger, members = merger_of(dataset), found[0].members
        if column != REPRESENTATIVE and column not in merger.fields:
            raise Refusal(
                _("There is no column “%(name)s” whose value can be picked.")
                % {"name": column}
            )
        if record is not None:
            chosen = [member for member in members if member.record == record]
            if not chosen:
                raise Refusal(
                    _("That record is not in cluster %(id)s.") % {"id": cluster}
                )
            if column != REPRESENTATIVE and not merger.offering(chosen, column):
                raise Refusal(
                    _("That record has no value for “%(name)s”.") % {"name": column}
                )
        Pick.objects.filter(
            record__in=live.memberships.filter(cluster=cluster).values("record"),
            column=column,
        ).delete()
        if record is not None:
            Pick.objects.create(
                dataset=dataset, record_id=record, column=column, user=user
            )
