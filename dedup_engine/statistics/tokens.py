"""Records as sets of tokens weighted by rarity, compared many pairs at a time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from dedup_engine.arrays import (
    TOKEN_BITS,
    Bools,
    Floats,
    Ints,
    Pairs,
    distinct,
    numbered,
    ratio,
)
from dedup_engine.statistics.hashing import GOLDEN, token_ids
from dedup_engine.statistics.table import Statistics

Cell = TypeVar("Cell", bound=Hashable)
# Rarity is judged as if among at least this many records: in a ten-row file, a word
# used twice is still rare.
LEAST_POPULATION = 50
# Without a floor, the many records of one entity would be compared by their typos
# alone.
LEAST_WEIGHT = 0.22
# A token's column is its hash. Nothing may take memory for each column, so such a
# matrix is never transposed.
WIDTH = 1 << TOKEN_BITS


def rarity(holders: Ints | Floats, count: int) -> Floats:
    """Inverse document frequency, from near 0 for what all records hold to 1 for what
    only one does.
    """
    population = max(count, LEAST_POPULATION) + 1
    return (np.log(population / np.maximum(holders, 1)) / np.log(population)).astype(
        np.float32
    )


def row_sums(matrix: scipy.sparse.csr_array, data: Floats) -> Floats:
    """Sums by row of other data laid out like the matrix's own."""
    return _reduce_rows(np.add, matrix, data)


def row_maxima(matrix: scipy.sparse.csr_array, data: Floats) -> Floats:
    return _reduce_rows(np.maximum, matrix, data)


def _reduce_rows(
    operation: np.ufunc, matrix: scipy.sparse.csr_array, data: Floats
) -> Floats:
    reduced = np.zeros(matrix.shape[0], dtype=data.dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    reduced[filled] = operation.reduceat(data, matrix.indptr[filled])
    return reduced


def unit_rows(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    lengths = np.sqrt(row_sums(matrix, matrix.data**2))
    return with_data(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))


def with_data(
    matrix: scipy.sparse.csr_array, data: Floats | Ints
) -> scipy.sparse.csr_array:
    # A tenth of the constructor's time, which is much of matching one record.
    (other := copy(matrix)).data = data
    return other


def places_of(
    matrix: scipy.sparse.csr_array,
) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
    """Two matrices whose rows add up to line up two records: each half of a sum is an
    entry's place, from 1.
    """
    places = np.arange(1, matrix.nnz + 1, dtype=np.int64)
    return with_data(matrix, places), with_data(matrix, places << 32)


def dots(matrix: scipy.sparse.csr_array, left: Ints, right: Ints) -> Floats:
    products = matrix[left].multiply(matrix[right])
    return row_sums(products, products.data)


def token_rows(sizes: Ints | Bools, ids: Ints, data: Floats) -> scipy.sparse.csr_array:
    """A row of each size. Within a row, the ids must ascend."""
    starts = np.r_[0, np.cumsum(sizes)].astype(np.int32)
    return scipy.sparse.csr_array(
        (np.asarray(data, np.float32), np.asarray(ids, np.int32), starts),
        shape=(len(sizes), WIDTH),
    )


def owners(matrix: scipy.sparse.csr_array) -> Ints:
    """The row of each entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def held_by_few(
    tokens: TokenSets, most: int, weights: Floats | float = 1
) -> scipy.sparse.csr_array:
    """The tokens that at most so many records hold, as keys."""
    keys = with_data(
        tokens.holders, ((tokens.holders.data <= most) * weights).astype(np.float32)
    ).copy()
    keys.eliminate_zeros()
    return keys


def as_keys(values: Ints) -> scipy.sparse.csr_array:
    """A key for each record that has a value."""
    return token_rows(
        values >= 0, values[values >= 0] % WIDTH, np.ones((values >= 0).sum())
    )


def narrowed(matrix: scipy.sparse.csr_array) -> tuple[Ints, scipy.sparse.csr_array]:
    """The ids that a matrix uses, and the matrix with only their columns."""
    firsts, columns = numbered(matrix.indices)
    ids = matrix.indices[firsts]
    return ids, scipy.sparse.csr_array(
        (matrix.data, columns, matrix.indptr), (matrix.shape[0], len(ids))
    )


def sharing(matrix: scipy.sparse.csr_array) -> Pairs:
    """The pairs of rows that have a token in common."""
    _, narrow = narrowed(matrix)
    found = scipy.sparse.triu(narrow @ narrow.T, k=1)
    return found.row, found.col


def each_once(cells: Iterable[Cell]) -> tuple[list[Cell], Ints]:
    """The distinct cells, and each cell's number among them."""
    cells = list(cells)
    numbers = dict(zip(dict.fromkeys(cells), itertools.count(), strict=False))
    return list(numbers), np.fromiter(
        map(numbers.__getitem__, cells), np.int32, len(cells)
    )


def _rows_of(lists: Sequence[Sized]) -> Ints:
    sizes = np.fromiter(map(len, lists), np.int64, len(lists))
    return np.repeat(np.arange(len(lists)), sizes)


def _tokens(lists: Sequence[Sequence[str]]) -> Pairs:
    """The list and the id of every token."""
    vocabulary, which = each_once(chain.from_iterable(lists))
    return _rows_of(lists), token_ids(vocabulary)[which]


def _letters(texts: Sequence[str]) -> Pairs:
    encoded = "".join(texts).encode("utf-32-le", "replace")
    return _rows_of(texts), np.frombuffer(encoded, dtype=np.uint32)


def _runs(rows: Ints, ids: Ints, size: int) -> Pairs:
    """The row and the id of every run of so many."""
    count = max(len(ids) - size + 1, 0)
    hashes, ids = np.zeros(count, dtype=np.uint64), ids.astype(np.uint64)
    for offset in range(size):
        hashes += ids[offset : offset + count]
        hashes *= GOLDEN
        hashes ^= hashes >> np.uint64(29)
    inside = rows[:count] == rows[size - 1 :]
    return rows[:count][inside], (hashes[inside] >> np.uint64(64 - TOKEN_BITS)).astype(
        np.int64
    )


@dataclass
class Overlap:
    """How two sets meet, for many pairs. All is NaN where either set is empty."""

    cosine: Floats
    most: Floats  # the share of the lighter set that is in the other
    least: Floats  # the share of the heavier one
    # The share of the smaller set that is in the other, whatever the rarity.
    unweighted: Floats
    rarest: Floats  # the weight of the rarest shared token


class TokenSets:
    """A set of tokens for each record."""

    def __init__(self, holders: scipy.sparse.csr_array, population: int) -> None:
        # For each token of each record, how many of the table's records hold it.
        self.holders = holders
        self.population = population

    @classmethod
    def of(
        cls, token_lists: Iterable[Sequence[str]], statistics: Statistics
    ) -> TokenSets:
        return cls._counted(_tokens, map(tuple, token_lists), statistics)

    @classmethod
    def read(
        cls,
        tokenise: Callable[[Cell], Sequence[str]],
        cells: Iterable[Cell],
        statistics: Statistics,
        run: int = 1,
    ) -> TokenSets:
        """Of each cell's tokens, or of their runs of some length."""

        def entries(values: list[Cell]) -> Pairs:
            found = _tokens(list(map(tokenise, values)))
            return _runs(*found, run) if run > 1 else found

        return cls._counted(entries, cells, statistics)

    @classmethod
    def of_grams(
        cls, texts: Iterable[str], statistics: Statistics, size: int = 3
    ) -> TokenSets:
        return cls._counted(lambda own: _runs(*_letters(own), size), texts, statistics)

    def spelt(
        self, tokenise: Callable[[Cell], Sequence[str]], cells: Iterable[Cell]
    ) -> NDArray[np.object_]:
        """Each record's tokens in the order of its entries, as one text.

        They must be those that it was made of.
        """
        values, which = each_once(cells)
        vocabulary = set(chain.from_iterable(map(tokenise, values)))
        by_id = dict(
            sorted(zip(token_ids(vocabulary).tolist(), vocabulary, strict=True))
        )
        firsts = self.holders[numbered(which)[0]]
        tokens = list(map(by_id.__getitem__, firsts.indices.tolist()))
        return np.array(
            [" ".join(tokens[a:b]) for a, b in pairwise(firsts.indptr.tolist())],
            dtype=object,
        )[which]

    @classmethod
    def _counted(
        cls,
        entries_of: Callable[[list[Cell]], Pairs],
        cells: Iterable[Cell],
        statistics: Statistics,
    ) -> TokenSets:
        """`entries_of` gives the row and id of each token of some distinct cells."""

        def read() -> list[Ints]:
            values, which = each_once(cells)
            rows, ids = entries_of(values)
            entries = distinct(rows << 32 | ids)
            sizes = np.bincount(entries >> 32, minlength=len(values))
            return [which, sizes.astype(np.int32), entries.astype(np.int32)]

        which, sizes, ids = statistics.read(read)
        firsts, tokens = numbered(ids)
        here = np.bincount(tokens, np.repeat(np.bincount(which), sizes))
        holders = statistics.holders(ids[firsts], here).astype(np.float32)
        matrix = token_rows(sizes, ids, holders[tokens])
        return cls(
            matrix if len(which) == len(sizes) else matrix[which], statistics.count
        )

    @cached_property
    def matrix(self) -> scipy.sparse.csr_array:
        """The weights."""
        return with_data(self.holders, self.weights_of(self.holders.data))

    def weights_of(self, holders: Floats) -> Floats:
        return np.maximum(rarity(holders, self.population), np.float32(LEAST_WEIGHT))

    @cached_property
    def sizes(self) -> Floats:
        return np.diff(self.holders.indptr).astype(np.float32)

    @cached_property
    def mass(self) -> Floats:
        return row_sums(self.matrix, self.matrix.data**2)

    def cosine(self, left: Ints, right: Ints) -> Floats:
        lengths = np.sqrt(self.mass[left] * self.mass[right])
        return ratio(dots(self.matrix, left, right), lengths)

    def overlap(self, left: Ints, right: Ints) -> Overlap:
        shared = self.matrix[left].multiply(self.matrix[right])
        common = row_sums(shared, shared.data)
        lighter, heavier = (
            np.minimum(self.mass[left], self.mass[right]),
            np.maximum(self.mass[left], self.mass[right]),
        )
        unknown = np.where(lighter > 0, np.float32(0), np.float32("nan"))
        return Overlap(
            cosine=ratio(common, np.sqrt(lighter * heavier)),
            most=ratio(common, lighter),
            least=ratio(common, heavier) + unknown,
            unweighted=ratio(
                np.diff(shared.indptr).astype(np.float32),
                np.minimum(self.sizes[left], self.sizes[right]),
            ),
            rarest=np.sqrt(row_maxima(shared, shared.data)) + unknown,
        )

    def unshared(self, left: Ints, right: Ints) -> tuple[Floats, Floats]:
        """The weight of the rarest token that only the left record holds, and the same
        for the right.
        """
        either = self.matrix[left] - self.matrix[right]
        return row_maxima(either, np.maximum(either.data, 0)), row_maxima(
            either, np.maximum(-either.data, 0)
        )
