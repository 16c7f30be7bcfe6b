"""Rules that a business already knows. They outrank any model, and people outrank them.

A record has a mark for each rule: a number for its value in the rule's column, or -1
for none.
"""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from dedup_engine.arrays import Ints
from dedup_engine.errors import EngineError
from dedup_engine.features.feature import FORCED, VETOED
from dedup_engine.features.notation import READERS
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import mix, number_values
from dedup_engine.table import Table
from dedup_engine.values.codes import normalise_sku
from dedup_engine.values.numbers import looks_numeric
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.text import fold, is_missing
from dedup_engine.values.urls import canonical_url

MOST_RULES = 30


class Effect(StrEnum):
    """From the weakest to the strongest."""

    always = "always_merge_if_equal"
    within = "compare_only_within"
    never = "never_merge_if_different"


PHRASES = {
    Effect.always: _("a rule merges records with equal %(name)s"),
    Effect.within: _("a rule compares only records with equal %(name)s"),
    Effect.never: _("a rule keeps apart records with different %(name)s"),
}


class Rule(NamedTuple):
    effect: Effect
    column: str


def listed(rules: Mapping[str, Sequence[str]]) -> list[Rule]:
    """`rules` has the columns for each effect."""
    if unknown := sorted(rules.keys() - set(Effect)):
        raise EngineError(
            f"There is no rule “{unknown[0]}”. Rules: {', '.join(Effect)}."
        )
    if any(isinstance(columns, str) for columns in rules.values()):
        raise EngineError("A rule takes a list of columns.")
    found = [Rule(one, column) for one in Effect for column in rules.get(one, ())]
    if len(found) > MOST_RULES:
        raise EngineError(f"There may be up to {MOST_RULES} rules.")
    return found


def marks_of(
    rules: Sequence[Rule], table: Table, kinds: Mapping[str, Kind], by_source: bool
) -> Ints:
    """A row for each record and a column for each rule.

    Equal values make records the same only where they may be compared at all.
    """
    marks = np.empty((len(table), len(rules)), dtype=np.int64)
    for at, (effect, column) in enumerate(rules):
        if column not in table.columns:
            raise EngineError(f"A rule names “{column}”, but there is no such column.")
        cells, kind = table.columns[column], Kind(kinds.get(column, Kind.ignore))
        read = {cell: _value(cell, kind) for cell in set(cells)}
        marks[:, at] = number_values([read[cell] for cell in cells])
        if effect == Effect.within:
            marks[:, at] += 1  # records with no value are compared with each other
    block = mix(blocks_of(rules, marks), number_values(table.sources) * by_source)
    for at in columns_of(rules, Effect.always):
        marks[:, at] = np.where(marks[:, at] < 0, -1, mix(marks[:, at], block))
    return marks


def columns_of(rules: Sequence[Rule], *effects: Effect) -> list[int]:
    return [at for at, rule in enumerate(rules) if rule.effect in effects]


def blocks_of(rules: Sequence[Rule], marks: Ints) -> Ints:
    """Equal for the records that may be compared."""
    return mix(np.zeros(len(marks)), *marks.T[columns_of(rules, Effect.within)])


def rulings(rules: Sequence[Rule], marks: Ints, left: Ints, right: Ints) -> Ints:
    """For each pair 0, or a code of the rule that decides it, positive for "same"."""
    found = np.zeros(len(left), dtype=np.int8)
    for at, rule in enumerate(rules):
        first, second = marks[left, at], marks[right, at]
        merges = rule.effect == Effect.always
        applies = (np.minimum(first, second) >= 0) & ((first == second) == merges)
        found[applies] = (FORCED if merges else VETOED) * (at + 2)
    return found


def rule_of(rules: Sequence[Rule], ruling: int) -> Rule | None:
    """None for a preset's own ruling."""
    return rules[abs(ruling) - 2] if abs(ruling) > 1 else None


def _value(cell: str, kind: Kind) -> str:
    """Equal despite spelling. Signs stay in text, since "A+" is not "A-"."""
    text = " ".join(fold(cell).split())
    # In a column of categories, "NA" and "None" are among them.
    if not text or (
        is_missing(cell) and not (kind == Kind.category and text.isalpha())
    ):
        return ""
    if kind in READERS and (kind != Kind.number or looks_numeric(cell)):
        number = READERS[kind](cell)
        return text if math.isnan(number) else f"{number:.15g}"
    if kind == Kind.code and "@" not in cell:
        return normalise_sku(cell)
    if kind == Kind.phone:
        return " ".join(sorted(parse_phones(cell)))
    return canonical_url(cell) or text if kind == Kind.url else text
