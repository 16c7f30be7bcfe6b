"""The fixed weighted score: what speaks for or against a duplicate in any table."""

from collections.abc import Sequence

import numpy as np

from dedup_engine.arrays import Bools, Floats
from dedup_engine.fields import Field
from dedup_engine.measures import Measures
from dedup_engine.records import Records
from dedup_engine.schema import Kind

# Log odds per unit of each term. docs/benchmarks.md says how they were chosen.
WORDING = {
    "similarity": 8.2,
    "name letters": 0.5,
    "name within": 0.5,
    "own word": -0.5,
    "own words": -3.3,
    "name numbers": 1.2,
    "code found": 3.0,
    "name numbers differ": -1.0,
    "codes differ": -1.5,
}
FACTS = {
    "record within": 1.8,
    "other text": 0.5,
    "other numbers differ": -1.2,
    "position": 2.6,
    "far apart": -3.0,
    "figures": 2.0,
    "figures in all": 2.2,
    "conflicts": -0.7,
    "share in conflict": -0.8,
    "identifier": 0.5,
    "identifiers differ": -0.7,
}
# A value that two random records share this often is a choice among few, where a difference is no slip of the pen.
DISCRETE = 0.02
# Below this closeness, a good part of the table lies nearer than the two positions do to each other.
FAR_APART = 0.15


def richness(records: Records) -> float:
    """From 0 when one column says it all, to 1 when many each have something to say."""
    return float(np.clip((sum(field.informativeness for field in records.fields) - 1.5) / 5, 0, 1))


def first_guess(records: Records, pairs: Measures, cheap: Floats) -> Floats:
    """Log odds of "same" from the two records alone."""
    reader = _Reader(pairs)
    wording = sum(WORDING[name] * term for name, term in _wording(records, reader, cheap).items())
    facts = sum(FACTS[name] * term for name, term in _facts(records, reader).items())
    return np.asarray((1 - 0.2 * richness(records)) * wording + facts, dtype=np.float32)


class _Reader:
    def __init__(self, pairs: Measures) -> None:
        self.pairs = pairs

    def each(self, fields: Sequence[Field], measure: str) -> Floats:
        rows = [self.pairs[f"{field.column}: {measure}"] for field in fields]
        return np.array(rows, dtype=np.float32).reshape(len(fields), len(self.pairs))

    def mean(self, fields: Sequence[Field], measure: str, neutral: float) -> Floats:
        """How far the known values lie above `neutral`; 0 when none is known."""
        found = self.each(fields, measure)
        weights = np.array([field.informativeness for field in fields], dtype=np.float32)[:, None]
        return np.nansum((found - neutral) * weights, axis=0) / np.maximum((weights * np.isfinite(found)).sum(0), 0.3)


def _wording(records: Records, reader: _Reader, cheap: Floats) -> dict[str, Floats]:
    names = records.of_kind(Kind.name)
    code_found = reader.each(names, "code found") > 0.999
    return {
        "similarity": cheap - 0.5,
        "name letters": reader.mean(names, "letters", 0.5),
        "name within": reader.mean(names, "letters within", 0.7),
        "own word": reader.mean(names, "own word", 0.5),
        "own words": reader.mean(names, "own words", 0.3),
        "name numbers": reader.mean(names, "numbers within", 0.5),
        "name numbers differ": _any(reader.each(names, "numbers within") < 0.999),
        "code found": _any(code_found),
        "codes differ": _any((reader.each(names, "codes within") < 0.999) & ~code_found),
    }


def _facts(records: Records, reader: _Reader) -> dict[str, Floats]:
    texts, figures = records.of_kind(Kind.text, Kind.address), records.of_kind(Kind.number, Kind.money, Kind.date)
    choices = [field for field in records.of_kind(Kind.number, Kind.date, Kind.category) if field.repetition > DISCRETE]
    equal = reader.each(choices, "equal")
    conflicts = (equal == 0).sum(axis=0)
    identifiers = np.r_[
        reader.each(records.of_kind(Kind.code), "equal"),
        np.where((urls := reader.each(records.of_kind(Kind.url), "equal")) > 0, urls, np.nan),  # each copy has its own
        reader.each(records.of_kind(Kind.phone, Kind.photos), "rarest shared"),
    ]
    return {
        "record within": reader.mean([records.whole], "letters within", 0.6),
        "other text": reader.mean(texts, "letters within", 0.5),
        "other numbers differ": np.minimum((reader.each(texts, "numbers within") == 0).sum(axis=0), 2),
        "position": reader.mean(records.of_kind(Kind.position), "closeness", 0.5),
        "far apart": _any(reader.each(records.of_kind(Kind.position), "closeness") < FAR_APART),
        "figures": reader.mean(figures, "closeness", 0.3),
        "figures in all": np.nansum(reader.each(figures, "closeness") - 0.25, axis=0),
        "conflicts": np.minimum(conflicts, 2),
        "share in conflict": conflicts / np.maximum(np.isfinite(equal).sum(axis=0), 1),
        "identifier": np.nan_to_num(identifiers).max(axis=0, initial=0),
        "identifiers differ": _any(identifiers == 0) * (1 - _any(identifiers > 0)),
    }


def _any(rows: Bools) -> Floats:
    return np.asarray(rows.any(axis=0), dtype=np.float32)
