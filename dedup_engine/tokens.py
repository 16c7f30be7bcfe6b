"""Records as sets of tokens weighted by rarity, compared many pairs at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats, Ints, distinct, ratio, run_starts

# Rarity is judged as if among at least this many records: in a ten-row file, a word used twice is still rare.
LEAST_POPULATION = 50
# Without a floor, the many records of one entity would be compared by their typos alone.
LEAST_WEIGHT = 0.22
_GRAM_BITS = 38


def rarity(holders: Ints | Floats, count: int) -> Floats:
    """Inverse document frequency, from near 0 for what all records hold to 1 for what only one does."""
    population = max(count, LEAST_POPULATION) + 1
    return (np.log(population / np.maximum(holders, 1)) / np.log(population)).astype(np.float32)


def row_sums(matrix: sparse.csr_array, data: Floats) -> Floats:
    """Sums by row of other data laid out like the matrix's own."""
    return _reduce_rows(np.add, matrix, data)


def row_maxima(matrix: sparse.csr_array, data: Floats) -> Floats:
    return _reduce_rows(np.maximum, matrix, data)


def _reduce_rows(operation: np.ufunc, matrix: sparse.csr_array, data: Floats) -> Floats:
    reduced = np.zeros(matrix.shape[0], dtype=data.dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    reduced[filled] = operation.reduceat(data, matrix.indptr[filled])
    return reduced


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(row_sums(matrix, matrix.data**2))
    return with_data(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))


def with_data(matrix: sparse.csr_array, data: Floats) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def dots(matrix: sparse.csr_array, left: Ints, right: Ints) -> Floats:
    products = matrix[left].multiply(matrix[right])
    return row_sums(products, products.data)


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix with a one wherever a row holds a column, however often."""
    cells = distinct(rows.astype(np.int64) << 32 | columns)
    starts = np.searchsorted(cells >> 32, np.arange(shape[0] + 1)).astype(np.int32)
    return sparse.csr_array((np.ones(len(cells), np.float32), (cells & 0xFFFFFFFF).astype(np.int32), starts), shape)


def gram_incidence(texts: Sequence[str], size: int = 3) -> sparse.csr_array:
    """The character n-grams of each text."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), dtype=np.uint32)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) for text in texts])
    count = max(len(letters) - size + 1, 0)
    hashes = np.zeros(count, dtype=np.uint64)
    for offset in range(size):
        hashes = (hashes + letters[offset : offset + count]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    # Hash and owner share one integer, so that a single sort numbers the grams.
    spare = np.uint64(64 - _GRAM_BITS)
    cells = np.sort((hashes << spare | owners[:count])[owners[:count] == owners[size - 1 :]])
    starts = run_starts(cells >> spare)
    columns = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(cells)))
    return incidence(cells & np.uint64((1 << int(spare)) - 1), columns, (len(texts), max(len(starts), 1)))


@dataclass
class Overlap:
    """How two sets meet, for many pairs. All but `shared` is NaN where either set is empty."""

    shared: sparse.csr_array  # a row per pair, with the squared weight of each token that both hold
    cosine: Floats
    most: Floats  # the share of the lighter set that is in the other
    least: Floats  # the share of the heavier one
    unweighted: Floats  # the share of the smaller set that is in the other, whatever the rarity
    rarest: Floats  # the weight of the rarest shared token


class TokenSets:
    """A set of tokens for each record."""

    def __init__(self, held: sparse.csr_array, vocabulary: Sequence[str] = ()) -> None:
        self.vocabulary = vocabulary
        self.holders = np.bincount(held.indices, minlength=held.shape[1])
        self.weights = np.maximum(rarity(self.holders, held.shape[0]), np.float32(LEAST_WEIGHT))
        self.matrix = with_data(held, self.weights[held.indices])
        self.sizes = np.diff(held.indptr).astype(np.float32)
        self.mass = row_sums(held, self.matrix.data**2)

    @classmethod
    def of(cls, token_lists: Iterable[Sequence[str]]) -> "TokenSets":
        lists = list(token_lists)
        tokens = list(chain.from_iterable(lists))
        numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
        rows = np.repeat(np.arange(len(lists)), [len(found) for found in lists])
        columns = np.fromiter(map(numbers.__getitem__, tokens), dtype=np.int64, count=len(tokens))
        return cls(incidence(rows, columns, (len(lists), max(len(numbers), 1))), list(numbers))

    @classmethod
    def of_grams(cls, texts: Sequence[str], size: int = 3) -> "TokenSets":
        return cls(gram_incidence(texts, size))

    def overlap(self, left: Ints, right: Ints) -> Overlap:
        shared = self.matrix[left].multiply(self.matrix[right])
        common = row_sums(shared, shared.data)
        lighter, heavier = np.minimum(self.mass[left], self.mass[right]), np.maximum(self.mass[left], self.mass[right])
        unknown = np.where(lighter > 0, np.float32(0), np.float32("nan"))
        return Overlap(
            shared,
            cosine=ratio(common, np.sqrt(lighter * heavier)),
            most=ratio(common, lighter),
            least=ratio(common, heavier) + unknown,
            unweighted=ratio(
                np.diff(shared.indptr).astype(np.float32), np.minimum(self.sizes[left], self.sizes[right])
            ),
            rarest=np.sqrt(row_maxima(shared, shared.data)) + unknown,
        )

    def unshared(self, left: Ints, right: Ints) -> tuple[Floats, Floats]:
        """The weight of the rarest token that only the left record holds, and the same for the right."""
        either = self.matrix[left] - self.matrix[right]
        return row_maxima(either, np.maximum(either.data, 0)), row_maxima(either, np.maximum(-either.data, 0))
