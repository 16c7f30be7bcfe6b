"""Which columns of a new table say what the columns of a known one say."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import scipy
from anyascii import anyascii
from rapidfuzz import fuzz, process

from dedup_engine.arrays import Floats
from dedup_engine.mapping.likeness import Column, Columns, Likeness
from dedup_engine.mapping.parts import parts_by_header, parts_by_values
from dedup_engine.presets.listings.roles import role_by_header
from dedup_engine.schema import Kind
from dedup_engine.values.headers import header_words, meaning_of

MOST_CELLS = 100_000  # of each table
MOST_TRIALS = 200_000
# Log odds: of headers that mean the same or not, or are spelt alike; and of a pair of
# columns with no values to compare.
SAME_MEANING, OTHER_MEANING, SAME_SPELLING, NO_VALUES = 4.0, -3.0, 2.0, -3.0


def find_mapping(
    new: Columns, known: Columns, settled: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """A `ColumnMap` for the headers that have a counterpart.

    `settled` has those that need none found. A header that fills a column of its own
    name may still be joined by others.
    """
    taken = {column for columns in settled.values() for column in columns}
    headers = [header for header in new if header not in settled]
    free = [column for column in known if column not in taken]
    if not headers or not known:
        return {}
    likeness = Likeness(_sampled(new), _sampled(known))
    by_header = _header_odds(headers, free)
    by_values = np.nan_to_num(likeness.log_odds(), nan=NO_VALUES)
    odds = (
        by_header
        + by_values[
            np.ix_([*map(list(new).index, headers)], [*map(list(known).index, free)])
        ]
    )
    best = scipy.optimize.linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    chosen = [pair for pair in zip(*best, strict=True) if odds[pair] > 0]
    # Ages look like prices, so like numbers cannot be all that links two tables.
    if (
        taken.isdisjoint(known)
        and not all(map(_is_quantity, likeness.known.values()))
        and all(
            by_header[pair] <= 0 and _is_quantity(likeness.new[headers[pair[0]]])
            for pair in chosen
        )
    ):
        chosen = []
    partner = {headers[row]: free[column] for row, column in chosen}
    partner |= {header: header for header in new if settled.get(header) == [header]}
    mapping: dict[str, list[str]] = {}
    closed = settled.keys() - partner.keys(), taken - set(partner.values())
    back = {column: header for header, column in partner.items()}
    turned = [(other, one) for one, other in likeness.pairs]
    for column, parts in _wholes(
        likeness.known, likeness.new, back, turned, closed[::-1], False
    ):
        mapping |= {header: [column] for header in parts}
    closed = (
        closed[0] | mapping.keys() | (partner.keys() & settled.keys()),
        closed[1] | {columns[0] for columns in mapping.values()},
    )
    mapping |= _wholes(
        likeness.new, likeness.known, partner, likeness.pairs, closed, True
    )
    return mapping | {
        header: [column]
        for header, column in partner.items()
        if header not in mapping and header not in settled
    }


def _wholes(
    own: Mapping[str, Column],
    others: Mapping[str, Column],
    partner: Mapping[str, str],
    pairs: Sequence[tuple[int, int]],
    closed: tuple[Collection[str], Collection[str]],
    to_split: bool,
) -> list[tuple[str, list[str]]]:
    """Columns of one table, each with its parts in the other.

    Those are its partner, if it has one, and columns that have none.
    """
    found, used = [], {*closed[1], *partner.values()}
    # Each whole is tried with each free column, in each pair.
    pairs = pairs[: MOST_TRIALS // max(len(own) * len(others.keys() - used), 1)]
    for name, whole in own.items():
        if name not in closed[0]:
            mate = partner.get(name)
            open_ = {
                one: others[one] for one in others if one not in used or one == mate
            }
            for parts in (
                parts_by_values(whole, open_, pairs, to_split),
                parts_by_header(name, whole, open_),
            ):
                if parts and (mate is None or mate in parts):
                    found.append((name, parts))
                    used.update(parts)
                    break
    return found


def _is_quantity(column: Column) -> bool:
    return column.form == Kind.number and column.kind not in (Kind.code, Kind.phone)


def _sampled(columns: Columns) -> Columns:
    return {
        name: cells[:: len(cells) * len(columns) // MOST_CELLS + 1]
        for name, cells in columns.items()
    }


def _header_odds(headers: list[str], columns: list[str]) -> Floats:
    new, known = (
        np.array([meaning_of(one) or role_by_header(one) for one in names], dtype=str)
        for names in (headers, columns)
    )
    meaning = np.where(new[:, None] == known, SAME_MEANING, OTHER_MEANING) * (
        (new != "")[:, None] & (known != "")
    )
    spelt = [
        [anyascii(header_words(one)) for one in names] for names in (headers, columns)
    ]
    alike = process.cdist(*spelt, scorer=fuzz.token_sort_ratio) / 100
    return meaning + SAME_SPELLING * np.maximum(2 * alike - 1, 0) + 2 * (alike == 1)
