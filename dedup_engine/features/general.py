"""Features that mean the same in any table, summed up from those of its columns.

The first model reads only these.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dedup_engine.arrays import Bools, Floats, ratio
from dedup_engine.features.fields import Field, Level
from dedup_engine.features.number_fields import DateField
from dedup_engine.features.records import Records
from dedup_engine.features.text_fields import ProseField, TextField
from dedup_engine.features.traits import Trait
from dedup_engine.schema import Kind

# A name, its direction as in `Feature`, and its values.
Entry = tuple[str, int, Floats]
Read = Callable[[str], Floats]

_ALIKE = (
    "agreement",
    "equal",
    "letters",
    "letters within",
    "words",
    "words within",
    "covered",
    "both covered",
)
_SHARED = (
    "spelling",
    "rarest shared",
    "surprise",
    "numbers shared",
    "rarest code",
    "codes within",
)
_APART = (
    "own word",
    "own words",
    "words added",
    "own numbers",
    "numbers added",
    "own marks",
    "marks added",
)
_OF_WORDING = {
    **dict.fromkeys([*_ALIKE, *_SHARED, "code found", "codes found"], 1),
    **dict.fromkeys([*_APART, "qualifiers"], -1),
    "slips": 0,
}
_OF_ADDRESSES = (
    "agreement",
    "equal",
    "letters",
    "covered",
    "own words",
    "own numbers",
    "numbers added",
    "own marks",
)
_TELLING_TRAITS = (
    Trait.given_name,
    Trait.birth,
    Trait.time,
    Trait.variant,
    Trait.locality,
    Trait.email,
)


def general_features(records: Records, read: Read, count: int) -> Iterator[Entry]:
    """`read` gives one feature, by its name, of `count` pairs."""
    columns, names = _Columns(read, count), records.of_kind(Kind("name"))
    for measure, direction in _OF_WORDING.items():
        yield (
            f"record: {measure}",
            direction,
            read(f"{records.whole.column}: {measure}"),
        )
        yield (
            f"names: worst {measure}",
            direction,
            columns.best(names, measure, -direction or 1),
        )
    for measure in ("letters", "equal", "covered"):
        yield f"names: best {measure}", 1, columns.best(names, measure)
    for measure in _OF_ADDRESSES:
        direction = _OF_WORDING[measure]
        yield (
            f"address: {measure}",
            direction,
            columns.best(records.of_kind(Kind.address), measure, -direction),
        )
    groups = _groups(records)
    for group, fields in groups.items():
        yield f"{group}: mean agreement", 1, columns.mean(fields, "agreement")
        yield f"{group}: worst agreement", 1, columns.best(fields, "agreement", -1)
        yield f"{group}: rarest equal", 1, columns.best(fields, "equal")
    for group, measure, direction in (
        *(
            ("attributes", "letters", 1),
            ("attributes", "covered", 1),
            ("attributes", "own numbers", -1),
        ),
        *(
            ("prose", "words", 1),
            ("prose", "words within", 1),
            ("prose", "rarest shared", 1),
        ),
        *(
            ("codes", "spelling", 1),
            ("identifiers", "spelling", 1),
            ("lists", "rarest shared", 1),
        ),
        *(
            ("numbers", "closeness", 1),
            ("numbers", "difference", -1),
            ("money", "difference", -1),
        ),
        *(
            ("dates", "difference", -1),
            ("positions", "closeness", 1),
            ("positions", "distance", -1),
        ),
    ):
        yield f"{group}: {measure}", direction, columns.mean(groups[group], measure)
    for trait in _TELLING_TRAITS:
        fields = [field for field in records.fields if _trait(field) == trait]
        yield f"{trait}: worst agreement", 1, columns.best(fields, "agreement", -1)
    worst = columns.best(records.fields, "agreement", -1)
    yield "columns: worst agreement", 1, worst
    yield "columns: a copy", 1, are_copies(records, read, worst).astype(np.float32)
    # A household or an office shares a contact, so alone it says little. With the name,
    # and nothing against, much.
    unopposed = (columns.best(names, "agreement", -1) >= Level.near) & (
        worst >= Level.near
    )
    yield (
        "contacts: equal and unopposed",
        1,
        unopposed * columns.best(groups["contacts"], "equal"),
    )
    yield from _overall(records.fields, columns)


def are_copies(records: Records, read: Read, worst: Floats) -> Bools:
    """Whether no column tells the two apart, given the worst agreement of any."""
    return (worst >= Level.compatible) & (
        read(f"{records.whole.column}: agreement") == Level.equal
    )


def _trait(field: Field) -> Trait:
    return (
        Trait.time
        if isinstance(field, DateField) and field.has_times and not field.trait
        else field.trait
    )


def _groups(records: Records) -> dict[str, list[Field]]:
    of_kind, keys = records.of_kind, (Trait.identifier, Trait.barcode)
    return {
        "attributes": [
            field
            for field in of_kind(Kind.text, Kind.category)
            if isinstance(field, TextField)
        ],
        "prose": [field for field in records.fields if isinstance(field, ProseField)],
        "identifiers": [field for field in of_kind(Kind.code) if field.trait in keys],
        "codes": [
            field
            for field in of_kind(Kind.code)
            if field.trait not in (*keys, Trait.email, Trait.locality)
        ],
        "contacts": [
            field
            for field in records.fields
            if field.kind == Kind.phone or field.trait == Trait.email
        ],
        "links": of_kind(Kind.url),
        "lists": of_kind(Kind.list, Kind.photos),
        "numbers": of_kind(Kind.number),
        "money": of_kind(Kind.money),
        "dates": of_kind(Kind.date),
        "positions": of_kind(Kind.position),
    }


def _overall(fields: Sequence[Field], columns: "_Columns") -> Iterator[Entry]:
    levels, weights = columns.each(fields, "agreement"), columns.weights(fields)
    known = (np.isfinite(levels) * weights).sum(axis=0)
    agreeing, differing = (
        (found * weights).sum(axis=0)
        for found in (levels >= Level.near, levels <= Level.conflict)
    )
    yield "columns: mean agreement", 1, columns.mean(fields, "agreement")
    yield "columns: agreeing", 1, agreeing
    yield "columns: differing", -1, differing
    yield "columns: share agreeing", 1, ratio(agreeing, known)
    yield "columns: share differing", -1, ratio(differing, known)
    yield (
        "columns: rarity of the equal",
        1,
        np.nansum(columns.each(fields, "equal"), axis=0),
    )


class _Columns:
    def __init__(self, read: Read, count: int) -> None:
        self._read, self._count = read, count

    def each(self, fields: Sequence[Field], measure: str) -> Floats:
        rows = [self._read(f"{field.column}: {measure}") for field in fields]
        return np.array(rows, dtype=np.float32).reshape(len(fields), self._count)

    def best(self, fields: Sequence[Field], measure: str, direction: int = 1) -> Floats:
        return (np.fmax if direction > 0 else np.fmin).reduce(
            self.each(fields, measure), initial=np.nan
        )

    def weights(self, fields: Sequence[Field]) -> Floats:
        return np.array(
            [max(field.informativeness, 0.1) for field in fields], dtype=np.float32
        )[:, None]

    def mean(self, fields: Sequence[Field], measure: str) -> Floats:
        """Of the known values, each weighed by how much its column tells."""
        found, weights = self.each(fields, measure), self.weights(fields)
        return ratio(
            np.nansum(found * weights, axis=0),
            (np.isfinite(found) * weights).sum(axis=0),
        )
