"""Boosted trees. CatBoost fits them; scoring reads its JSON format, since its import outlasts a small run."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from dedup_engine.arrays import THREADS, Floats

if TYPE_CHECKING:
    from catboost import CatBoost

OPTIONS = {"iterations": 150, "depth": 4, "learning_rate": 0.08, "border_count": 32, "leaf_estimation_iterations": 1}


class Trees:
    """A tree asks one question at each level, so the answers, read as bits, number the leaf."""

    def __init__(self, text: str) -> None:
        self.text = text
        model = json.loads(text)
        scale, (self._bias,) = model["scale_and_bias"]
        self._trees = [
            (
                [(split["float_feature_index"], np.float32(split["border"])) for split in tree["splits"] or ()],
                scale * np.array(tree["leaf_values"], dtype=np.float32),
            )
            for tree in model["oblivious_trees"]
        ]

    @classmethod
    def of(cls, booster: "CatBoost") -> "Trees":
        with TemporaryDirectory() as folder:
            path = Path(folder, "trees.json")
            booster.save_model(str(path), format="json")
            return cls(path.read_text(encoding="utf-8"))

    def log_odds(self, inputs: Floats) -> Floats:
        """An unknown value is below every border, as in training."""
        total = np.full(len(inputs), self._bias, dtype=np.float32)
        for splits, values in self._trees:
            leaves = np.zeros(len(inputs), dtype=np.uint8)
            for feature, border in reversed(splits):
                leaves += leaves + (inputs[:, feature] > border)
            total += values.take(leaves)
        return total


def boost(inputs: Floats, targets: Floats, weights: Floats, baseline: Floats) -> "CatBoost":
    """Trees that correct `baseline`, in log odds, towards target probabilities."""
    from catboost import CatBoost

    quietly = {"allow_writing_files": False, "verbose": False, "thread_count": THREADS}
    booster = CatBoost({"loss_function": "CrossEntropy", "nan_mode": "Min", **OPTIONS, **quietly})
    return booster.fit(inputs, targets, sample_weight=weights, baseline=baseline)
