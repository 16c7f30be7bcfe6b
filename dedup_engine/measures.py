"""Named features of a list of pairs, while they are being gathered."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.arrays import Floats, Ints, in_blocks
from dedup_engine.evidence import Feature
from dedup_engine.progress import Progress, silent

BLOCK = 25_000
Measured = dict[Feature, Floats]


class Measures:
    """`measures[name]` is one feature of every pair (`left[i]`, `right[i]`)."""

    def __init__(self, left: Ints, right: Ints, groups: Ints | None = None) -> None:
        self.left, self.right = left, right
        # Whether the preset's rules put the two in one group.
        self.joined = np.zeros(len(left), dtype=bool) if groups is None else groups[left] == groups[right]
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

    def compute(self, compare: Callable[[Ints, Ints], Measured], progress: Progress = silent) -> None:
        """Add what `compare` gives, calling it on blocks of pairs from several threads."""
        self.compute_by_block(lambda part: compare(self.left[part], self.right[part]), progress)

    def compute_by_block(self, measure: Callable[[slice], Measured], progress: Progress = silent) -> None:
        for part, measured in in_blocks(measure, len(self), BLOCK):
            if part.start == 0:
                self.add({feature: np.empty(len(self), dtype=np.float32) for feature in measured})
            for feature, values in measured.items():
                self._values[feature.name][part] = values
            progress("features", part.stop / max(len(self), 1))

    def drain(self) -> Floats:
        """All features as one matrix, stored by column. Each is freed as it is copied."""
        matrix = np.empty((len(self), len(self.features)), dtype=np.float32, order="F")
        for column, name in enumerate(self.features):
            values = self._values.pop(name)
            matrix[:, column] = np.where(np.isinf(values), np.nan, values)
        return matrix
