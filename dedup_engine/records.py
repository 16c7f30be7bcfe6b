"""A table parsed into fields, ready to be compared."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dedup_engine import values
from dedup_engine.arrays import Floats, Ints
from dedup_engine.census import Census
from dedup_engine.fields import CodeField, Field, NumberField, PositionField, SetField, parse_each
from dedup_engine.measures import Measured
from dedup_engine.normalise import plain
from dedup_engine.phrases import _
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.text_fields import NameField, TextField, is_prose

WHOLE_RECORD = "the record"
# What a source's numbers may be multiplied by when it uses another unit: minutes, seconds, grams, centimetres.
UNIT_STEPS = np.array([1, 60, 100, 1000, 60_000])


class Records:
    def __init__(self, table: Table, settings: Settings, census: Census, progress: Progress = silent) -> None:
        """`table` may be any part of the one that `census` describes."""
        self.table, self.settings, self.census = table, settings, census
        self.sources, self.source_count = census.source_numbers(table.sources), len(census.sources)
        self.apart = np.array([name == settings.reference != "" for name in table.sources], dtype=bool)
        self.kinds = {column: Kind(settings.kinds.get(column, Kind.ignore)) for column in sorted(table.columns)}
        self.fields: list[Field] = []
        steps = len(self.kinds) + 1
        for done, (column, kind) in enumerate(self.kinds.items()):
            if field := reporting(progress, "preparing", done / steps, partial(self._read, column, kind)):
                self.fields.append(field)
        self.fields += reporting(progress, "preparing", 1 - 1 / steps, self._read_coordinates)
        self.whole = reporting(progress, "preparing", 1 - 1 / steps, self._read_whole)

    @property
    def count(self) -> int:
        return len(self.sources)

    def of_kind(self, *kinds: Kind) -> list[Field]:
        """The fields of these kinds, in the order of the kinds. A latitude and a longitude make one position."""
        return [field for kind in kinds for field in self.fields if field.kind == kind]

    def compare(self, left: Ints, right: Ints) -> Measured:
        fields = [*self.fields, self.whole]
        return {feature: found for field in fields for feature, found in field.compare(left, right).items()}

    def _read(self, column: str, kind: Kind) -> Field | None:
        cells, census = self.table.columns[column], self.census / "columns" / column
        match kind.value:
            case "name" | "address":
                return NameField(column, kind, cells, census)
            case "text":
                return TextField(column, kind, cells, census)
            case "category":
                return Field(column, kind, parse_each(plain, cells), census)
            case "code":
                return CodeField(
                    column, kind, parse_each(lambda cell: plain(cell).replace(" ", "").lstrip("0"), cells), census
                )
            case "url":
                return Field(column, kind, parse_each(values.parse_url, cells), census)
            case "phone":
                return SetField(column, kind, parse_each(values.parse_phones, cells), census)
            case "photos" | "list":
                return SetField(
                    column, kind, parse_each(lambda cell: list(map(plain, values.parse_list(cell))), cells), census
                )
            case "number":
                return NumberField(column, kind, _in_one_unit(_numbers(cells), self.sources, census / "units"), census)
            case "money":
                amounts = _numbers(cells)
                return NumberField(
                    column, kind, np.where(amounts == 0, np.nan, amounts), census
                )  # 0 is "price on request"
            case "date":
                return NumberField(column, kind, np.array(parse_each(values.parse_date, cells), dtype=float), census)
            case "position":
                north, east = np.array(parse_each(values.parse_position, cells)).reshape(-1, 2).T
                return PositionField(column, north, east, census)
        return None

    def _read_whole(self) -> TextField:
        """All short text as one, which catches a value that sits in another column, such as an artist in a title."""
        worded = self.of_kind(Kind.name, Kind.address, Kind.code, Kind.text)
        brief = [field for field in worded if not is_prose(field)] or worded
        rows = zip([""] * self.count, *(field.texts for field in brief), strict=True)
        whole = TextField(WHOLE_RECORD, Kind.text, [" ".join(row) for row in rows], self.census / "whole")
        whole.label = _("the combined text")
        return whole

    def _read_coordinates(self) -> list[Field]:
        latitudes, longitudes = (
            [c for c, k in self.kinds.items() if k == kind] for kind in (Kind.latitude, Kind.longitude)
        )
        return [
            PositionField(
                f"{north}, {east}",
                np.array(parse_each(partial(values.parse_degrees, limit=90), self.table.columns[north])),
                np.array(parse_each(values.parse_degrees, self.table.columns[east])),
                self.census / "columns" / north,
            )
            for north, east in zip(latitudes, longitudes, strict=False)
        ]


def _numbers(cells: Sequence[str]) -> Floats:
    return np.array(parse_each(values.parse_number, cells), dtype=float)


def _in_one_unit(numbers: Floats, sources: Ints, census: Census) -> Floats:
    for source, step in census.chosen(lambda: _unit_steps(numbers, sources)):
        numbers[sources == source] *= step
    return np.round(numbers, 6)


def _unit_steps(numbers: Floats, sources: Ints) -> list[tuple[int, float]]:
    """The sources whose typical value is a unit step away from the largest source's, each with that step."""
    usable = numbers > 0
    counts = np.bincount(sources[usable], minlength=1)
    typical = {source: np.median(numbers[usable & (sources == source)]) for source in np.flatnonzero(counts >= 30)}
    steps = np.r_[UNIT_STEPS, 1 / UNIT_STEPS]
    misfits = {source: np.abs(np.log(value * steps / typical[counts.argmax()])) for source, value in typical.items()}
    return [(int(source), float(steps[misfit.argmin()])) for source, misfit in misfits.items() if misfit.min() < 0.2]
