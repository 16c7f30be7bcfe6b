"""Each record as a point to search near: a sparse vector for its text, and a dense one for its place and numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats
from dedup_engine.fields import NumberField, PositionField, SetField
from dedup_engine.records import Records
from dedup_engine.schema import Kind
from dedup_engine.text_fields import NameField, TextField, is_prose
from dedup_engine.tokens import TokenSets, unit_rows, with_data

# A query keeps its rarest tokens until they reach this many records in all, which bounds the work per record.
QUERY_REACH = 4000
METRES_PER_UNIT = 300


@dataclass
class Vectors:
    text: sparse.csr_array  # unit rows, compared by dot product
    queries: sparse.csr_array  # the rarer part of each row of `text`
    dense: Floats  # compared by distance; a row with NaN is not searched, and there may be no columns


def text_vectors(records: Records) -> sparse.csr_array:
    parts = [unit_rows(records.whole.grams.matrix) * 0.7, unit_rows(records.whole.words.matrix) * 0.5]
    for field in records.fields:
        if isinstance(field, NameField):
            parts.append(unit_rows(field.grams.matrix) * (0.7 if field.kind == "name" else 0.4))
        elif isinstance(field, SetField):
            parts.append(unit_rows(field.items.matrix) * 0.25)
        elif isinstance(field, TextField):
            parts += [unit_rows(field.words.matrix) * 0.4] if is_prose(field) else []
        else:
            parts.append(TokenSets.of([text] if text else [] for text in field.texts).matrix * 0.2)
    return unit_rows(sparse.hstack(parts, format="csr", dtype=np.float32))


def rare_part(text: sparse.csr_array) -> sparse.csr_array:
    holders = np.bincount(text.indices, minlength=text.shape[1])[text.indices]
    lengths = np.diff(text.indptr)
    order = np.argsort(np.repeat(np.arange(text.shape[0]), lengths) << 32 | holders, kind="stable")
    before = np.r_[0, np.cumsum(holders[order])]
    reached = np.empty(len(order), dtype=np.int64)
    reached[order] = before[:-1] - np.repeat(before[text.indptr[:-1]], lengths)
    queries = with_data(text, text.data * (reached < QUERY_REACH)).copy()
    queries.eliminate_zeros()
    return queries


def dense_parts(records: Records) -> dict[str, Floats]:
    """Named blocks of columns, scaled so that a distance of 1 is a clear difference."""
    parts: dict[str, Floats] = {}
    for field in records.of_kind(Kind.number, Kind.money):
        if isinstance(field, NumberField) and field.present.mean() > 0.5:
            logs = np.arcsinh(field.numbers)
            parts[field.column] = 3 * np.nan_to_num(logs - np.nanmedian(logs))[:, None]
    positions = [field for field in records.fields if isinstance(field, PositionField) and field.present.any()]
    if positions:
        chief = max(positions, key=lambda field: field.present.sum())
        parts[chief.column] = (chief.points - np.nanmedian(chief.points, axis=0)) / METRES_PER_UNIT
    # One or two numbers alone put unrelated records side by side.
    return parts if positions or len(parts) > 2 else {}


def make_vectors(records: Records, parts: dict[str, Floats]) -> Vectors:
    text = text_vectors(records)
    return Vectors(text, rare_part(text), np.hstack([np.zeros((records.count, 0)), *parts.values()]))
