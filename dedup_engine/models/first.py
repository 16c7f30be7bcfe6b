"""The first model, fitted on other tables by `benchmarks.first_model`, which scores any
table's pairs with no labels.

A linear part judges a pair from its two records alone. A second judges it among its
rivals, with what the table has shown about itself. CatBoost trees then add what no sum
can say, such as that one clean difference outweighs the rest.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from dedup_engine.arrays import Floats, sigmoid
from dedup_engine.features.context import ALONE, EXCLUSIVE, ONE_SOURCE
from dedup_engine.features.fields import Level
from dedup_engine.features.general import Entry, Read, general_features
from dedup_engine.features.records import Records
from dedup_engine.models.adaptation import BRIEF, COVERAGE, ONCE, PREVALENCE, Figures

if TYPE_CHECKING:
    from catboost import CatBoost

SHIPPED = Path(__file__).parent
WEIGHTS_FILE, TREES_FILE = "first.json", "first.cbm"
INTERCEPT = "intercept"
VARIATION = "table: variation"
# The trees hold that one clean difference decides. That is untrue of a table whose many
# duplicates differ in many ways, so their say against a pair fades between these two
# degrees of variation.
TIDY, UNTIDY = 0.05, 0.25
# What stands for an unknown value, by the end of a feature's name: it must speak
# neither for nor against.
_NEUTRAL = {
    "agreement": 2.5,
    "code found": 0.9,
    "codes found": 0.9,
    "difference": 0.1,
    "distance": 3.0,
    **dict.fromkeys(
        ("letters", "words", "within", "covered", "spelling", "closeness"), 0.5
    ),
}
_AS_THEY_ARE = {
    "similarity": 1,
    "crowd": -1,
    "circle: fewer apart": -1,
    "circle: more apart": -1,
    "circle: shared by the larger": 1,
    PREVALENCE.name: 1,
    "telling words: shared": 1,
    "telling words: in each": -1,
    "telling words: worst": -1,
}


@dataclass
class Inputs:
    """Features of some pairs that mean the same in any table, stored by column."""

    names: list[str]
    directions: list[int]
    values: Floats

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        names, directions, columns = zip(*entries, strict=True)
        values = np.array(columns, dtype=np.float32)
        neutral = [
            _neutral(name, direction)
            for name, direction in zip(names, directions, strict=True)
        ]
        np.copyto(
            values, np.array(neutral, dtype=np.float32)[:, None], where=np.isnan(values)
        )
        return cls(list(names), list(directions), values.T)

    def columns(self, names: list[str]) -> Floats:
        return self.values.T[[self.names.index(name) for name in names]].T

    def log_odds(self, weights: dict[str, float]) -> Floats:
        """Summed in one order, so that a pair's score does not depend on the pairs
        beside it.
        """
        total = np.full(len(self.values), weights[INTERCEPT], dtype=np.float32)
        for name, column in zip(self.names, self.values.T, strict=True):
            if name in weights:
                total += np.float32(weights[name]) * column
        return total


def _neutral(name: str, direction: int) -> float:
    is_count = direction < 0 and not name.endswith(("difference", "distance"))
    return (
        0
        if is_count
        else next((value for end, value in _NEUTRAL.items() if name.endswith(end)), 0)
    )


def inputs_alone(records: Records, read: Read, count: int) -> Inputs:
    return Inputs.of(general_features(records, read, count))


def inputs_in_context(
    records: Records, read: Read, count: int, table: Figures
) -> Inputs:
    general = list(general_features(records, read, count))
    return Inputs.of(
        [
            *_context_features(
                read, {name: values for name, _, values in general}, table
            ),
            *general,
        ]
    )


def _context_features(
    read: Read, general: dict[str, Floats], table: Figures
) -> Iterator[Entry]:
    """Rivals count only between sources that hold each entity once: elsewhere, a rival
    may be one more duplicate.
    """
    once, within = read(ONCE.name), read(ONE_SOURCE.name) == 1
    across, lead = once * ~within, read("likeness: smaller lead")
    yield "alone", 1, read(ALONE.name)
    # Look-alikes differ somewhere. Two records that agree on several telling columns
    # and differ in none are a repeat.
    repeat = (general["columns: worst agreement"] >= Level.near) * np.clip(
        general["columns: agreeing"] - 1, 0, 1
    )
    count = len(once)
    yield "within a source", -1, once * within * (1 - repeat)
    yield "across sources", 0, across
    for name in (
        f"{score}: {which} lead"
        for score in ("likeness", "similarity")
        for which in ("smaller", "larger")
    ):
        yield f"{name}, ahead", 1, across * np.clip(10 * read(name), 0, 1)
        yield f"{name}, behind", 1, across * np.clip(10 * read(name), -1, 0)
    yield "tied", -1, across * (lead < 0.005)
    yield "claimed by rivals", 1, across * np.clip(read(EXCLUSIVE.name), -6, 0)
    yield (
        "expected of a best match",
        1,
        across * (lead >= 0) * -np.log1p(-0.95 * read(COVERAGE.name)),
    )
    yield "brief", -1, read(BRIEF.name)
    yield from (
        (name, direction, read(name)) for name, direction in _AS_THEY_ARE.items()
    )
    # Where any number may match, a pair's own score says less, and the company that it
    # keeps says more.
    yield "unrivalled: alone", 0, (1 - across) * read(ALONE.name).clip(-8, 8)
    yield "unrivalled: circle", 1, (1 - across) * read("circle: shared by the smaller")
    yield "table: strictness", -1, np.full(count, table.strictness)
    yield "table: sure duplicates", 0, np.full(count, table.sure_duplicates)
    yield VARIATION, 0, table.variation * read(PREVALENCE.name)
    for name in (
        "likeness: smaller overall lead",
        "similarity: smaller overall lead",
        "circle: shared",
    ):
        yield name, 1, read(name)


@dataclass
class FirstModel:
    alone: dict[str, float]  # a weight for each feature that has one, and the intercept
    in_context: dict[str, float]
    trees: "CatBoost | None"
    # The log odds by which it errs towards "same" near the threshold, where that helps
    # clustering.
    leniency: float = 0

    @classmethod
    def load(cls, folder: Path) -> Self:
        # Takes a second, which most commands need not spend.
        from catboost import CatBoost

        trees = CatBoost().load_model(str(folder / TREES_FILE))
        return cls(**json.loads((folder / WEIGHTS_FILE).read_bytes()), trees=trees)

    def score_alone(self, inputs: Inputs) -> Floats:
        return sigmoid(inputs.log_odds(self.alone))

    def score_in_context(self, inputs: Inputs) -> Floats:
        """On one core: callers run blocks of pairs side by side."""
        log_odds = inputs.log_odds(self.in_context)
        if self.trees and len(log_odds):
            change = self.trees.predict(
                inputs.columns(self.trees.feature_names_),
                "RawFormulaVal",
                thread_count=1,
            )
            tidiness = np.interp(
                inputs.columns([VARIATION])[:, 0], (TIDY, UNTIDY), (1, 0)
            )
            log_odds += np.where(change < 0, tidiness * change, change)
        return sigmoid(log_odds - self.leniency * np.tanh(np.maximum(log_odds, 0) / 2))


@cache
def shipped() -> FirstModel:
    return FirstModel.load(SHIPPED)
