"""Each record's vectors as plain arrays, which give the cheap score of any two records long after a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from dedup_engine.arrays import Floats, Ints, locate, ranges

if TYPE_CHECKING:
    from scipy import sparse

    from dedup_engine.vectors import Vectors

TEXT_SHARE = 0.75
POINT_ARRAYS = (*(f"{name}-{part}" for name in ("text", "keys") for part in ("sizes", "tokens", "weights")), "dense")


def cheap_scores(text: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """From pairs' text cosines and dense vectors: their cheap scores, and their nearness in the dense vector alone."""
    if not first.shape[1]:
        return np.clip(text, 0, 1), np.zeros_like(text)
    near = 1 / (1 + np.linalg.norm(first - second, axis=1))
    cheap = np.where(np.isnan(near), text, TEXT_SHARE * text + (1 - TEXT_SHARE) * near)
    return np.clip(cheap, 0, 1), np.nan_to_num(near)


class Rows:
    """A sparse matrix whose arrays can be appended to those of another, and can stay on disk."""

    def __init__(self, sizes: Ints, tokens: Ints, weights: Floats) -> None:
        self.sizes, self.tokens, self.weights = sizes, tokens, weights
        self._starts: Ints | None = None

    @classmethod
    def of(cls, matrix: "sparse.csr_array") -> Self:
        return cls(np.diff(matrix.indptr).astype(np.int32), matrix.indices.astype(np.int32, copy=False), matrix.data)

    @classmethod
    def stacked(cls, rows: Sequence[tuple[Ints, Floats]]) -> Self:
        tokens, weights = zip(*rows, strict=True)
        return cls(np.array(list(map(len, tokens))), np.concatenate(tokens), np.concatenate(weights))

    @property
    def starts(self) -> Ints:
        if self._starts is None:
            self._starts = np.r_[0, np.cumsum(self.sizes, dtype=np.int64)]
        return self._starts

    def row(self, record: int) -> tuple[Ints, Floats]:
        entries = slice(*self.starts[record : record + 2])
        return self.tokens[entries], self.weights[entries]

    def __getitem__(self, records: Ints | slice) -> "sparse.csr_array":
        from dedup_engine.tokens import token_rows  # loads scipy, which many commands never need

        if isinstance(records, slice):
            entries: Any = slice(self.starts[records.start], self.starts[min(records.stop, len(self.sizes))])
        else:
            _, entries = ranges(self.starts[records], self.starts[records + 1])
        return token_rows(self.sizes[records], self.tokens[entries], self.weights[entries])

    def held_by_over(self, most: float, sample: int = 50_000) -> Ints:
        """The tokens that more rows than this hold, going by a sample of the rows."""
        step = len(self.sizes) // sample + 1
        tokens, counts = np.unique(self[np.arange(0, len(self.sizes), step)].indices, return_counts=True)
        return tokens[counts * step > most]

    def parts(self, size: int = 10_000) -> Iterator["sparse.csr_array"]:
        return (self[start : start + size] for start in range(0, max(len(self.sizes), 1), size))


@dataclass
class Points:
    text: Rows
    keys: Rows
    dense: Floats

    @classmethod
    def of(cls, vectors: "Vectors") -> Self:
        return cls(Rows.of(vectors.text), Rows.of(vectors.keys), vectors.dense)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        found = [arrays[name] for name in POINT_ARRAYS]
        return cls(Rows(*found[:3]), Rows(*found[3:6]), found[6])

    def arrays(self) -> dict[str, NDArray[Any]]:
        sparse_ones = [array for rows in (self.text, self.keys) for array in (rows.sizes, rows.tokens, rows.weights)]
        return dict(zip(POINT_ARRAYS, [*sparse_ones, self.dense], strict=True))

    def take(self, records: Ints) -> tuple["sparse.csr_array", Floats]:
        """The text and dense vectors."""
        return self.text[records], self.dense[records]

    def stored(self, records: Ints, sources: Ints, without: Ints | None = None) -> "Vectors":
        """For an index to keep, not to be searched by. `without` are sorted tokens to leave out of the text."""
        from dedup_engine.vectors import Vectors

        text = self.text[records]
        if without is not None:
            text.data[locate(without, text.indices) >= 0] = 0
            text.eliminate_zeros()
        return Vectors(text, text, self.keys[records], self.dense[records], sources)

    def cheap_score(self, left: int, right: int) -> float:
        (first, first_weights), (second, second_weights) = self.text.row(left), self.text.row(right)
        _, in_first, in_second = np.intersect1d(first, second, return_indices=True)
        text = np.array([first_weights[in_first] @ second_weights[in_second]])
        return float(cheap_scores(text, self.dense[[left]], self.dense[[right]])[0][0])
