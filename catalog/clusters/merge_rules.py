"""The rules that make one record of a cluster's.

Each value is some member's, as typed, so its origin is known.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedup_engine.features import notation
from dedup_engine.schema import Kind
from dedup_engine.values.text import is_missing, plain

REPRESENTATIVE = ""  # in place of a column's name


class RecordRule(models.TextChoices):
    SOURCE = "source", _("Preferred source")
    NEWEST = "newest", _("Newest record")
    COMPLETE = "complete", _("Most complete record")
    CHEAPEST = "cheapest", _("Record with the lowest price")


class ValueRule(models.TextChoices):
    COMMONEST = "commonest", _("Most common value")
    LONGEST = "longest", _("Longest value")
    LOWEST = "lowest", _("Lowest or earliest value")
    HIGHEST = "highest", _("Highest or latest value")


@dataclass(frozen=True)
class Rules:
    representative: str = RecordRule.SOURCE.value
    sources: Sequence[str] = ()  # the best first
    date_column: str = ""  # blank for the first column of that kind
    price_column: str = ""
    # A column left out follows the representative.
    columns: Mapping[str, str] = field(default_factory=dict)


class Member(NamedTuple):
    record: int
    source: str
    key: str
    changed: int
    values: dict[str, str]


def fields_of(kinds: Mapping[str, Kind]) -> dict[str, list[str]]:
    """The columns that are taken from one record together, by the first: a latitude
    brings its longitude.
    """
    fields = {name: [name] for name in kinds}
    partners = (
        [name for name in kinds if kinds[name] == kind]
        for kind in (Kind.latitude, Kind.longitude)
    )
    for north, east in zip(*partners, strict=False):
        fields[north] += fields.pop(east)
    return fields


class Merger:
    def __init__(
        self,
        rules: Rules,
        kinds: Mapping[str, Kind],
        master_list: str,
        notations: Mapping[str, Mapping[str, str]],
    ) -> None:
        self._notations = notations
        self.rules, self.kinds, self.fields = rules, kinds, fields_of(kinds)
        preferred = dict.fromkeys([*rules.sources, *filter(None, [master_list])])
        place = {source: at for at, source in enumerate(preferred)}
        date, price = (
            rules.date_column or self._first(Kind.date),
            rules.price_column or self._first(Kind.money),
        )
        self._record_keys: dict[str, Callable[[Member], Any]] = {
            RecordRule.SOURCE: lambda member: place.get(member.source, len(place)),
            RecordRule.NEWEST: lambda member: (
                _or_last(-self._number(member, date)),
                -member.changed,
            ),
            RecordRule.COMPLETE: lambda member: (
                -sum(not is_missing(member.values.get(name, "")) for name in kinds)
            ),
            RecordRule.CHEAPEST: lambda member: _or_last(self._number(member, price)),
        }

    def ranked(
        self, members: Sequence[Member], picked: int | None = None
    ) -> list[Member]:
        """The representative first.

        Ties go to the preferred source, the most complete record, then the lowest id.
        """
        if len(members) == 1:
            return list(members)
        order = dict.fromkeys(
            [self.rules.representative, RecordRule.SOURCE, RecordRule.COMPLETE]
        )
        keys = [self._record_keys[rule] for rule in order]
        return sorted(
            members,
            key=lambda one: (
                one.record != picked,
                *(key(one) for key in keys),
                one.source,
                one.key,
            ),
        )

    def offering(self, members: Sequence[Member], name: str) -> list[Member]:
        """Those that have a value for the field."""
        return [
            one
            for one in members
            if not any(
                is_missing(one.values.get(part, "")) for part in self.fields[name]
            )
        ]

    def giver(
        self, ranked: Sequence[Member], name: str, picked: int | None = None
    ) -> Member:
        """The member whose value of a field is shown.

        Ties go to the one ranked higher.
        """
        offers = self.offering(ranked, name) if len(ranked) > 1 else []
        if chosen := [member for member in offers if member.record == picked]:
            return chosen[0]
        if len(offers) > 1 and (rule := self.rules.columns.get(name)):
            return min(
                offers,
                key=self._record_keys.get(rule) or self._value_key(rule, name, offers),
            )
        return (offers or ranked)[0]

    def _value_key(
        self, rule: str, name: str, offers: Sequence[Member]
    ) -> Callable[[Member], Any]:
        if rule == ValueRule.LONGEST:
            return lambda member: -len(member.values[name].strip())
        if rule == ValueRule.COMMONEST:
            said = {member.record: self._meaning(member, name) for member in offers}
            counts = Counter(said.values())
            return lambda member: -counts[said[member.record]]
        sign = 1 if rule == ValueRule.LOWEST else -1
        return lambda member: _or_last(sign * self._number(member, name))

    def _meaning(self, member: Member, name: str) -> object:
        number = (
            self._number(member, name)
            if self.kinds[name] in (Kind.number, Kind.money, Kind.date)
            else math.nan
        )
        return (
            tuple(plain(member.values[part]) for part in self.fields[name])
            if math.isnan(number)
            else number
        )

    def _number(self, member: Member, name: str) -> float:
        text, kind = member.values.get(name, ""), self.kinds.get(name)
        number = notation.read_alone(
            text,
            kind if kind in (Kind.money, Kind.date) else Kind.number,
            self._notations.get(name, {}).get(member.source, ""),
        )
        # A price of 0 means "on request".
        return math.nan if kind == Kind.money and number <= 0 else number

    def _first(self, wanted: Kind) -> str:
        return next((name for name, kind in self.kinds.items() if kind == wanted), "")


def _or_last(number: float) -> float:
    return math.inf if math.isnan(number) else number
