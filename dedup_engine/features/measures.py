"""Named features of a list of pairs, while they are being gathered."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.arrays import Floats, Ints, rounded
from dedup_engine.features.feature import Feature

ROUNDED_AT_ONCE = 50_000


class Measures:
    """`measures[name]` is one feature of every pair (`left[i]`, `right[i]`)."""

    def __init__(self, left: Ints, right: Ints) -> None:
        self.left, self.right = left, right
        self.features: dict[str, Feature] = {}
        self._values: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, name: str) -> Floats:
        return self._values[name]

    def add(self, measured: Mapping[Feature, ArrayLike]) -> None:
        for feature, values in measured.items():
            self.features[feature.name] = feature
            self._values[feature.name] = np.asarray(values, dtype=np.float32)

    def drop(self, features: Iterable[Feature]) -> None:
        for feature in features:
            del self.features[feature.name], self._values[feature.name]

    def drain(self) -> Floats:
        """All features, rounded, as one matrix that is stored by column.

        Each is freed as it is copied.
        """
        matrix = np.empty((len(self), len(self.features)), dtype=np.float32, order="F")
        for column, name in enumerate(self.features):
            matrix[:, column] = self._values.pop(name)
        flat = matrix.reshape(-1, order="F")
        for start in range(0, len(flat), ROUNDED_AT_ONCE):
            flat[start : start + ROUNDED_AT_ONCE] = rounded(
                flat[start : start + ROUNDED_AT_ONCE]
            )
        return matrix
