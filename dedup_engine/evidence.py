"""Everything known about a table's pairs before any label."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.array_files import mapped
from dedup_engine.arrays import Bools, Floats, Ints, locate, pair_keys
from dedup_engine.points import POINT_ARRAYS, Points
from dedup_engine.settings import DEFAULT_NEIGHBOURS, Scope

FORCED, VETOED = 1, -1
FROZEN = "frozen"  # inside a run's evidence, the folder of its `Frozen`
_ARRAYS = ("sources", "apart", "surroundings", "left", "right", "cheap", "kept", "values", "prior", "rulings")


@dataclass(frozen=True)
class Feature:
    """A named measure of a pair, and how to put it in words."""

    name: str
    column: str = ""  # the column that it reads, if only one
    supports: str = ""  # what to say when it speaks for "same"
    opposes: str = ""  # and for "different"
    direction: int = 0  # 1 when a larger value speaks for "same", -1 for "different", 0 when either may
    pivot: float = 0.5  # the value at which `opposes` stops being a true thing to say, and `supports` starts
    label: str = ""  # what "%(name)s" stands for in the phrases, if not for the column


@dataclass
class Evidence:
    # For each record:
    sources: Ints  # its source, numbered
    apart: Bools  # whether it is on the master list
    points: Points  # its vectors
    surroundings: Floats  # how crowded it is, and its best cheap score
    # For each candidate pair, sorted by (left, right):
    left: Ints
    right: Ints
    cheap: Floats  # the first, rough similarity, from 0 to 1
    # For each candidate that the cheap score kept:
    kept: Ints  # its index among the candidates, ascending
    values: Floats  # a row of features; NaN is unknown
    prior: Floats  # the probability of "same" by fixed rules
    rulings: Ints  # FORCED, VETOED or 0; no model overrides a ruling
    features: list[Feature]
    scope: Scope = Scope.all
    neighbours: int = DEFAULT_NEIGHBOURS
    notes: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, list[int]] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.sources)

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def hopes(self) -> Floats:
        return ruled(self.prior, self.rulings)

    def column(self, name: str) -> Floats:
        """One feature of every kept pair."""
        return self.values[:, self.feature_names.index(name)]

    def find(self, left: ArrayLike, right: ArrayLike) -> Ints:
        """Each pair's index among the candidates, or -1."""
        return locate(pair_keys(self.left, self.right), pair_keys(left, right))

    def rows(self, candidates: ArrayLike) -> Ints:
        """Each candidate's row in `values`, or -1 if it was dropped."""
        return locate(self.kept, np.asarray(candidates))

    def cluster_options(self) -> dict[str, Any]:
        """The arguments of `cluster` that follow from the settings."""
        sources = self.sources if self.scope == Scope.across_sources else None
        return {"neighbours": self.neighbours, "apart": self.apart, "sources": sources}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in ({name: getattr(self, name) for name in _ARRAYS} | self.points.arrays()).items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        save_facts(folder, self.features, self.scope, self.neighbours, self.notes, self.flags)

    @classmethod
    def load(cls, folder: Path) -> "Evidence":
        facts = json.loads((folder / "evidence.json").read_text(encoding="utf-8"))
        facts.update(features=[Feature(**feature) for feature in facts["features"]], scope=Scope(facts["scope"]))
        return cls(points=Points.from_arrays(mapped(folder, *POINT_ARRAYS)), **mapped(folder, *_ARRAYS), **facts)


def frozen_name(folder: Path) -> str:
    """Equal for the evidence of one full run and all that was built on it."""
    return json.loads((folder / FROZEN / "frozen.json").read_bytes())["name"]


def ruled(prior: Floats, rulings: Ints) -> Floats:
    """The prior, where no ruling overrides it."""
    return np.where(rulings, rulings == FORCED, prior)


def save_facts(
    folder: Path,
    features: list[Feature],
    scope: Scope,
    neighbours: int,
    notes: dict[str, Any],
    flags: dict[str, list[int]],
) -> None:
    """All of an evidence's folder but its arrays."""
    facts = {"scope": scope, "neighbours": neighbours, "notes": notes, "flags": flags}
    facts["features"] = [asdict(feature) for feature in features]
    (folder / "evidence.json").write_text(json.dumps(facts), encoding="utf-8")
