"""How alike the columns of two tables are, by their values alone.

The best evidence comes from rows that seem to describe one thing: columns that agree
there, and not elsewhere, say the same (Bilke and Naumann's duplicate-based matching).
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy
from anyascii import anyascii

from dedup_engine.arrays import Floats, Ints
from dedup_engine.features.notation import read_alone
from dedup_engine.schema import Kind, kind_by_values
from dedup_engine.values.numbers import looks_numeric
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.text import plain, words

Columns = Mapping[str, Sequence[str]]
Bag = Mapping[Hashable, float]

LONGEST_CELL, MOST_DESCRIBED, MOST_PAIRS = 300, 500, 200
MOST_HOLDERS, LEAST_ALIKE = 200, 0.3
# Log odds that two columns are one, fitted by benchmarks.mapping.
INTERCEPT = -3.71
SLOPES = {
    "disagreement": -1.03,
    "vocabulary": 1.38,
    "shape": 2.57,
    "lead": 5.21,
    "lead in agreement": 1.53,
    "variety gap": -2.22,
    "same kind": 0.66,
}
_DATE = re.compile(
    r"\d{1,4}([-./]) ?\d\d?\1 ?\d{2,4}([T ].*)?|(\d\d?\W+\D{3,10}|"
    r"\D{3,10}\d\d?\W+)\d{4}"
)


class Column:
    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = [cell[:LONGEST_CELL].strip() for cell in cells]
        read = {cell: _words(cell) for cell in set(self.cells)}
        self.words = [read[cell] for cell in self.cells]
        filled = [cell for cell in self.cells if read[cell]]
        self.some = filled[:: len(filled) // MOST_DESCRIBED + 1]
        self.kind, self.form = kind_by_values(self.some), Kind.text
        for form, test in ((Kind.number, looks_numeric), (Kind.date, _DATE.fullmatch)):
            if sum(map(bool, map(test, self.some))) > 0.7 * len(self.some):
                self.form = form

    @cached_property
    def tokens(self) -> list[list[str]]:
        """A number at several precisions, so that near ones share some."""
        if self.kind == Kind.phone:
            return [[number[-7:] for number in parse_phones(one)] for one in self.cells]
        if self.form == Kind.text:
            return self.words
        read = {cell: _figures(cell, self.form) for cell in set(self.cells)}
        return [read[cell] for cell in self.cells]


def _words(cell: str) -> list[str]:
    return [anyascii(word).lower() for word in words(plain(cell))]


def _figures(cell: str, form: Kind) -> list[str]:
    if math.isnan(number := read_alone(cell, form)):
        return []
    if form == Kind.date:
        return [f"{days} days {number // days}" for days in (1, 365)]
    return [f"{number:.{digits}e}" for digits in (0, 1, 2, 4)]


class Likeness:
    """Each measure has a row for each of `new` and a column for each of `known`."""

    def __init__(self, new: Columns, known: Columns) -> None:
        self.new = {name: Column(cells) for name, cells in new.items()}
        self.known = {name: Column(cells) for name, cells in known.items()}
        self._sides = list(self.new.values()), list(self.known.values())
        # Rows of the two tables that seem to describe one thing.
        self.pairs = _paired_rows(*self._sides)

    def log_odds(self) -> Floats:
        """NaN where a column has no values."""
        measures = self.measures()
        total = INTERCEPT + sum(SLOPES[name] * measures[name] for name in SLOPES)
        both = np.logical_and(*self._facts(lambda column: bool(column.some)))
        return np.where(both, total, np.nan)

    def measures(self) -> dict[str, Floats]:
        ours, theirs = np.array(self.pairs, dtype=int).reshape(-1, 2).T
        agreeing, compared = self._agreement(ours, theirs)
        by_chance = self._agreement(ours, np.roll(theirs, 1))[0]
        agreement = (agreeing - by_chance) / (compared + 1)
        vocabulary = self._cosines(
            lambda column: (one for cell in column.tokens for one in set(cell))
        )
        shape = self._cosines(
            lambda column: (one for cell in column.some for one in _shape(cell))
        )
        return {
            "disagreement": (compared - agreeing) / (compared + 2),
            "vocabulary": np.sqrt(vocabulary),
            "shape": shape,
            "lead": _lead(2 * agreement + vocabulary + shape, 0.5),
            "lead in agreement": _lead(agreement, 0.1),
            "variety gap": self._gaps(
                lambda column: (
                    math.log1p(len(set(column.some))) / math.log(len(column.some) + 2)
                )
            ),
            "same kind": np.equal(*self._facts(lambda column: column.kind.value)),
        }

    def _facts(self, fact: Callable[[Column], object]) -> tuple[np.ndarray, np.ndarray]:
        new, known = (np.array([*map(fact, side)]) for side in self._sides)
        return new[:, None], known[None, :]

    def _gaps(self, fact: Callable[[Column], float]) -> Floats:
        return np.abs(np.subtract(*self._facts(fact)))

    def _cosines(self, tokens: Callable[[Column], Iterable[Hashable]]) -> Floats:
        def bag(column: Column) -> Bag:
            counts = Counter(tokens(column))
            total = counts.total()
            return {token: (count / total) ** 0.5 for token, count in counts.items()}

        return _products(*([*map(bag, side)] for side in self._sides)).toarray()

    def _agreement(self, *rows: Ints) -> tuple[Floats, Floats]:
        """The summed cosines of two columns' cells, and how many pairs fill both."""
        shared: list[list[Bag]] = [[], []]
        filled: list[list[Bag]] = [[], []]
        for side, columns in enumerate(self._sides):
            for column in columns:
                cells = [set(column.tokens[row]) for row in rows[side]]
                filled[side].append({at: 1 for at, cell in enumerate(cells) if cell})
                shared[side].append(
                    {
                        (at, token): len(cell) ** -0.5
                        for at, cell in enumerate(cells)
                        for token in cell
                    }
                )
        return _products(*shared).toarray(), _products(*filled).toarray()


def _lead(merits: Floats, least: float) -> Floats:
    """How far each pair is ahead of the best other pair of either of its columns."""
    rivals = []
    for axis in (0, 1):
        ordered = np.sort(np.insert(merits, 0, least, axis), axis)
        second, best = np.split(np.take(ordered, [-2, -1], axis), 2, axis)
        rivals.append(np.where(merits >= best, second, best))
    return np.clip(merits - np.maximum(*rivals), -0.5, 0.5)


def _shape(cell: str) -> Iterable[Hashable]:
    letters = re.sub(r"[^\W\d]{2,}", "aa", cell)
    return pairwise(f"^{re.sub(r'[0-9]', '9', re.sub(r'[^ -@]', 'a', letters))}$")


def _paired_rows(new: list[Column], known: list[Column]) -> list[tuple[int, int]]:
    """Rows that are each other's nearest by their rare tokens, the nearest first."""
    rows = [
        [
            set().union(*cells)
            for cells in zip(*(one.tokens for one in side), strict=True)
        ]
        for side in (new, known)
    ]
    if not all(rows):
        return []
    holders = Counter(token for side in rows for row in side for token in row)
    count = sum(map(len, rows))

    def bag(row: set[str]) -> Bag:
        weights = {token: math.log(count / holders[token]) for token in row}
        length = math.hypot(*weights.values()) or 1
        return {
            token: weight / length
            for token, weight in sorted(weights.items())
            if 1 < holders[token] <= MOST_HOLDERS
        }

    cosines = _products(*([*map(bag, side)] for side in rows))
    nearest, back = cosines.argmax(axis=1), cosines.argmax(axis=0)
    best = cosines.max(axis=1).toarray().ravel()
    return [
        (int(row), int(nearest[row]))
        for row in np.argsort(-best, kind="stable")
        if best[row] >= LEAST_ALIKE and back[nearest[row]] == row
    ][:MOST_PAIRS]


def _products(first: list[Bag], second: list[Bag]) -> scipy.sparse.csr_array:
    numbers: dict[Hashable, int] = {}
    bags = [*first, *second]
    tokens = [numbers.setdefault(token, len(numbers)) for bag in bags for token in bag]
    matrix = scipy.sparse.csr_array(
        (
            np.array([weight for bag in bags for weight in bag.values()], dtype=float),
            np.array(tokens, dtype=np.int64),
            np.cumsum([0, *map(len, bags)]),
        ),
        shape=(len(bags), len(numbers) + 1),
    )
    return matrix[: len(first)] @ matrix[len(first) :].T
