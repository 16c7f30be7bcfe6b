"""A table parsed into fields, ready to be compared."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dedup_engine.arrays import Floats, Ints, side_by_side
from dedup_engine.features.feature import Measured
from dedup_engine.features.fields import (
    CodeField,
    Field,
    LinkField,
    PhoneField,
    SetField,
    parse_each,
    read_floats,
)
from dedup_engine.features.number_fields import (
    DateField,
    NumberField,
    PositionField,
    TimeField,
)
from dedup_engine.features.text_fields import (
    LONGEST_BRIEF,
    NameField,
    ProseField,
    TextField,
)
from dedup_engine.features.traits import Trait, trait_of
from dedup_engine.features.units import in_one_unit
from dedup_engine.phrases import _
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.statistics.table import Statistics
from dedup_engine.table import Table
from dedup_engine.values.dates import parse_time
from dedup_engine.values.numbers import parse_money, parse_number
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import parse_list

WHOLE_RECORD = "the record"
# Characters. Comparing them takes time by the square, which a wide table would feel.
READ_OF_WHOLE = 1000
# In a table of this many, a column of codes that hardly ever repeat numbers the rows,
# and describes nothing.
ENOUGH_TO_JUDGE, LEAST_REPEATED = 100, 0.002


class Records:
    def __init__(
        self,
        table: Table,
        settings: Settings,
        statistics: Statistics,
        progress: Progress = silent,
    ) -> None:
        """`table` may be any part of the one that `statistics` describe."""
        self.table, self.settings, self.statistics = table, settings, statistics
        self.sources, self.source_count = (
            statistics.source_numbers(table.sources),
            len(statistics.sources),
        )
        self.apart = np.array(
            [name == settings.reference != "" for name in table.sources], dtype=bool
        )
        self.kinds = {
            column: Kind(settings.kinds.get(column, Kind.ignore))
            for column in sorted(table.columns)
        }
        # By column and source, what its numbers were multiplied by.
        self.rescaled: dict[str, dict[str, float]] = {}
        steps = [partial(self._read, *one) for one in self.kinds.items()]
        read = reporting(
            progress, "preparing", 0, lambda: side_by_side(*steps, size=len(table))
        )
        self.fields: list[Field] = list(filter(None, read))
        self.rescaled = dict(sorted(self.rescaled.items()))
        self.fields += reporting(progress, "preparing", 0.5, self._read_coordinates)
        self.whole = reporting(progress, "preparing", 0.5, self._read_whole)

    @property
    def count(self) -> int:
        return len(self.sources)

    def of_kind(self, *kinds: Kind) -> list[Field]:
        """The fields of these kinds, in the order of the kinds.

        A latitude and a longitude make one position.
        """
        return [field for kind in kinds for field in self.fields if field.kind == kind]

    def compare(self, left: Ints, right: Ints) -> Measured:
        fields = dict.fromkeys([*self.fields, self.whole])
        return {
            feature: found
            for field in fields
            for feature, found in field.compare(left, right).items()
        }

    def _read(self, column: str, kind: Kind) -> Field | None:
        cells, statistics, trait = (
            self.table.columns[column],
            self.statistics / "columns" / column,
            trait_of(column),
        )
        if kind == Kind.ignore or (trait == Trait.origin and kind != Kind.url):
            return None
        if (
            trait == Trait.time
            and kind != Kind.date
            and (statistics / "clock").chosen(lambda: _are_times(cells))
        ):
            return TimeField(column, Kind.date, _floats(parse_time, cells), statistics)
        match kind.value:
            case "name" | "address":
                return NameField(
                    column,
                    kind,
                    TextField.read(cells, kind, statistics),
                    cells,
                    statistics,
                )
            case "text" if (statistics / "prose").chosen(lambda: _is_prose(cells)):
                return ProseField(column, cells, statistics)
            case "text" | "category":
                return TextField(
                    column, kind, TextField.read(cells, kind, statistics), statistics
                )
            case "code":
                return CodeField(column, cells, self.sources, statistics)
            case "url":
                return LinkField(column, cells, statistics)
            case "phone":
                return PhoneField(column, cells, statistics)
            case "photos" | "list":
                return SetField(
                    column,
                    kind,
                    parse_each(lambda c: SetField.read(parse_list(c)), cells),
                    statistics,
                )
            case "number":
                return NumberField(
                    column,
                    kind,
                    self._read_numbers(column, statistics / "units"),
                    statistics,
                )
            case "money":
                # Of which 0 is "price on request"
                amounts = read_floats(parse_money, cells, statistics)
                return NumberField(
                    column, kind, np.where(amounts == 0, np.nan, amounts), statistics
                )
            case "date":
                return DateField(column, cells, statistics)
            case "position":
                north, east = (
                    np.array(parse_each(parse_position, cells)).reshape(-1, 2).T
                )
                return PositionField(column, north, east, statistics)
        return None

    def _read_numbers(self, column: str, statistics: Statistics) -> Floats:
        numbers = read_floats(parse_number, self.table.columns[column], statistics)
        if not self.settings.options.get("keep_units"):
            numbers, factors = in_one_unit(numbers, self.sources, statistics)
            self.rescaled |= {column: factors} if factors else {}
        return np.round(numbers, 6)

    def _read_whole(self) -> NameField:
        """All brief text as one, which catches a value that sits in another column,
        such as an artist in a title.
        """
        brief = [
            field
            for field in self.of_kind(Kind("name"), Kind.address, Kind.text)
            if isinstance(field, TextField)
        ]
        codes = [
            field
            for field in self.of_kind(Kind.code)
            if field.trait != Trait.email and not _numbers_rows(field)
        ]
        worded = [*brief, *codes] or self.of_kind(Kind.text, Kind.category)
        if len(worded) == 1 and isinstance(worded[0], NameField):
            return worded[0]
        cells = [self.table.columns[field.column] for field in worded]
        texts = [
            field.texts.tolist()
            if isinstance(field, TextField)
            else TextField.read(
                own, Kind.text, self.statistics / "worded" / field.column
            )
            for field, own in zip(worded, cells, strict=True)
        ]
        whole = NameField(
            WHOLE_RECORD,
            Kind.text,
            self._joined(texts),
            self._joined(cells),
            self.statistics / "whole",
        )
        whole.label = _("the combined text")
        return whole

    def _joined(self, columns: Sequence[Sequence[str]]) -> list[str]:
        return [
            " ".join(filter(None, row))[:READ_OF_WHOLE].rstrip()
            for row in zip([""] * self.count, *columns, strict=True)
        ]

    def _read_coordinates(self) -> list[Field]:
        latitudes, longitudes = (
            [c for c, k in self.kinds.items() if k == kind]
            for kind in (Kind.latitude, Kind.longitude)
        )
        cells, own = self.table.columns, self.statistics / "columns"
        return [
            PositionField(
                f"{north}, {east}",
                read_floats(
                    partial(parse_degrees, limit=90), cells[north], own / north
                ),
                read_floats(parse_degrees, cells[east], own / east),
                own / north,
            )
            for north, east in zip(latitudes, longitudes, strict=False)
        ]


def _floats(parse: Callable[[str], float], cells: Sequence[str]) -> Floats:
    return np.array(parse_each(parse, cells), dtype=float)


def _is_prose(cells: Sequence[str]) -> bool:
    return sum(map(len, cells)) > LONGEST_BRIEF * sum(map(bool, cells))


def _are_times(cells: Sequence[str]) -> bool:
    some = sorted(set(cells) - {""})[:200]
    return bool(2 * np.isfinite(_floats(parse_time, some)).sum() > len(some))


def _numbers_rows(field: Field) -> bool:
    return field.known >= ENOUGH_TO_JUDGE and field.repeated < LEAST_REPEATED
