"""Each record as a point to search near: sparse vectors for its text and its keys, and
a dense one for its numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    in_blocks,
    order_by,
    rounded,
    run_starts,
)
from dedup_engine.features.fields import SetField
from dedup_engine.features.number_fields import NumberField, PositionField
from dedup_engine.features.records import Records
from dedup_engine.features.text_fields import NameField, ProseField
from dedup_engine.features.traits import Trait
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import mix
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import (
    WIDTH,
    TokenSets,
    as_keys,
    owners,
    token_rows,
    unit_rows,
    with_data,
)

# A query keeps its rarest tokens until they reach this many records in all, which
# bounds the work per record.
QUERY_REACH = 4000
# And never one that more records hold than this.
MOST_HOLDERS = 30_000
FEW_HOLDERS = 5
METRES_PER_UNIT = 300
BLOCK = 2500


@dataclass
class Queries:
    """What records are searched by."""

    queries: scipy.sparse.csr_array  # the rarer part of each one's text
    # Two records whose dot product reaches 1 are compared, whatever else they say.
    keys: scipy.sparse.csr_array
    # Compared by distance; a row with NaN is not searched, and there may be no columns.
    dense: Floats
    sources: Ints

    def __len__(self) -> int:
        return len(self.sources)

    def take(self, rows: Ints) -> Queries:
        return Queries(
            self.queries[rows], self.keys[rows], self.dense[rows], self.sources[rows]
        )


@dataclass
class Vectors(Queries):
    """And what they are found by."""

    # Unit rows, compared by dot product, less the tokens that no query holds.
    text: scipy.sparse.csr_array

    def within(self, blocks: Ints) -> Self:
        """Records of two blocks share no token, so that look-alikes in other blocks
        cannot fill a record's list of neighbours.
        """

        def salted(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
            sizes = np.diff(matrix.indptr)
            tokens = (matrix.indices ^ np.repeat(blocks, sizes)) % WIDTH
            return token_rows(sizes, tokens, matrix.data).sorted_indices()

        sparse = {
            one: salted(getattr(self, one)) for one in ("text", "queries", "keys")
        }
        return replace(self, **sparse)


def make_vectors(
    records: Records, parts: dict[str, Floats], keys: Sequence[scipy.sparse.csr_array]
) -> Vectors:
    blocks = _text_blocks(records)

    def texts(rows: slice) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
        weights = [matrix[rows] for matrix, _ in blocks]
        holders = [own[m.indptr[rows.start] : m.indptr[rows.stop]] for m, own in blocks]
        text, held_by = _side_by_side(rows.stop - rows.start, weights, holders)
        usable = held_by <= MOST_HOLDERS
        text = _only(with_data(text, rounded(unit_rows(text).data)), usable)
        return text, _rare_part(text, held_by[usable])

    text, queries = (
        scipy.sparse.vstack(same, format="csr") if same[1:] else same[0]
        for same in zip(
            *(two for _, two in in_blocks(texts, records.count, BLOCK)), strict=True
        )
    )
    dense = np.hstack([np.zeros((records.count, 0)), *parts.values()]).astype(
        np.float32
    )
    keys = [*keys, *_identifying(records)]
    joined, _ = _side_by_side(records.count, keys, [block.data for block in keys])
    return Vectors(queries, joined, dense, records.sources, text)


def _text_blocks(records: Records) -> list[tuple[scipy.sparse.csr_array, Floats]]:
    """Weights, and how many records hold each of their entries."""

    def block(
        tokens: TokenSets, weight: float
    ) -> tuple[scipy.sparse.csr_array, Floats]:
        return with_data(
            tokens.matrix, unit_rows(tokens.matrix).data * weight
        ), tokens.holders.data

    whole = records.whole
    blocks = [
        block(whole.grams, 0.7),
        block(whole.words, 0.5),
        block(whole.model_codes, 0.2),
    ]
    for field in records.fields:
        if isinstance(field, NameField):
            blocks += (
                []
                if field is whole
                else [block(field.grams, 0.7 if field.kind == "name" else 0.4)]
            )
        elif isinstance(field, SetField):
            blocks.append(block(field.items, 0.25))
        elif isinstance(field, ProseField):
            blocks.append(block(field.words, 0.4))
        elif field.kind != Kind.text:
            holders = field.holders[field.present].astype(np.float32)
            value = TokenSets(
                with_data(as_keys(field.codes), holders), field.population
            )
            blocks.append((with_data(value.matrix, value.matrix.data * 0.2), holders))
    return blocks


def _identifying(records: Records) -> list[scipy.sparse.csr_array]:
    """Two of the few records that share a code, a phone or a link are compared, however
    else they differ.
    """
    fields = (
        field
        for field in records.of_kind(Kind.code, Kind.phone, Kind.url)
        if field.trait != Trait.locality
    )
    return [
        as_keys(np.where(field.holders <= FEW_HOLDERS, field.codes, -1))
        for field in fields
    ]


def _side_by_side(
    count: int, blocks: Sequence[scipy.sparse.csr_array], riders: Sequence[Floats]
) -> tuple[scipy.sparse.csr_array, Floats]:
    """One matrix in which a token of one block is not that of another; and `riders`,
    still beside their entries.
    """
    rows = np.concatenate([np.zeros(0, np.int64), *map(owners, blocks)])
    ids = np.concatenate(
        [
            np.zeros(0, np.int32),
            *(
                one.indices ^ int(mix([n + 1])[0] % WIDTH)
                for n, one in enumerate(blocks)
            ),
        ]
    )
    order = order_by(rows, ids)
    firsts = order[run_starts((rows << 32 | ids)[order])]
    nothing = np.zeros(0, dtype=np.float32)
    data = np.concatenate([nothing, *(block.data for block in blocks)])[firsts]
    sizes = np.bincount(rows[firsts], minlength=count)
    return token_rows(sizes, ids[firsts], data), np.concatenate([nothing, *riders])[
        firsts
    ]


def _rare_part(text: scipy.sparse.csr_array, holders: Floats) -> scipy.sparse.csr_array:
    counts = holders.astype(np.int64)
    order = order_by(owners(text), counts)
    before = np.r_[0, np.cumsum(counts[order])]
    reached = np.empty(len(order), dtype=np.int64)
    reached[order] = before[:-1] - np.repeat(
        before[text.indptr[:-1]], np.diff(text.indptr)
    )
    return _only(text, reached < QUERY_REACH)


def _only(matrix: scipy.sparse.csr_array, entries: Bools) -> scipy.sparse.csr_array:
    sizes = np.diff(np.r_[0, np.cumsum(entries)][matrix.indptr])
    return token_rows(sizes, matrix.indices[entries], matrix.data[entries])


def centred(values: Floats, statistics: Statistics) -> Floats:
    """Less the table's median, where it has one."""
    median = statistics.chosen(
        lambda: (
            np.nanmedian(values, axis=0).tolist() if np.isfinite(values).any() else 0
        )
    )
    return values - np.array(median)


def dense_parts(records: Records) -> dict[str, Floats]:
    """Named blocks of columns, scaled so that a distance of 1 is a clear difference."""
    statistics, parts = records.statistics / "dense", {}
    for field in records.of_kind(Kind.number, Kind.money):
        if isinstance(field, NumberField) and field.filled > 0.5:
            parts[field.column] = (
                3
                * np.nan_to_num(
                    centred(np.arcsinh(field.numbers), statistics / field.column)
                )[:, None]
            )
    positions = [
        field
        for field in records.fields
        if isinstance(field, PositionField) and field.filled
    ]
    if positions:
        chief = max(positions, key=lambda field: field.filled)
        parts[chief.column] = (
            centred(chief.points, statistics / chief.column) / METRES_PER_UNIT
        )
    # One or two numbers alone put unrelated records side by side.
    return parts if positions or len(parts) > 2 else {}
