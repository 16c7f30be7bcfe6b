"""Numbers that stand for texts.

They are the same in every process, so records that were read apart can be compared.
"""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_64_intdigest

from dedup_engine.arrays import TOKEN_BITS, Ints

# Few enough for a float to hold exactly.
VALUE_BITS = 53
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _hashes(texts: Collection[str], bits: int) -> Ints:
    found = (xxh3_64_intdigest(text.encode(errors="surrogatepass")) for text in texts)
    return (np.fromiter(found, np.uint64, len(texts)) >> np.uint64(64 - bits)).astype(
        np.int64
    )


def number_values(texts: Sequence[str]) -> Ints:
    """Equal numbers for equal texts, and -1 for empty ones."""
    return np.where(
        np.fromiter(map(bool, texts), bool, len(texts)), _hashes(texts, VALUE_BITS), -1
    )


def token_ids(tokens: Collection[str]) -> Ints:
    """The lowest bit says whether a token is more than letters."""
    return _hashes(tokens, TOKEN_BITS) & ~1 | ~np.fromiter(
        map(str.isalpha, tokens), bool, len(tokens)
    )


def mix(*columns: ArrayLike) -> Ints:
    """A number for each row of some columns of numbers. All NaNs are one value."""
    mixed = np.zeros(1, dtype=np.uint64)
    for column in columns:
        values = np.asarray(column, dtype=np.float64)
        bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        mixed = (mixed ^ bits ^ bits >> np.uint64(32)) * GOLDEN
        mixed = (mixed ^ mixed >> np.uint64(29)) * GOLDEN
    return (mixed >> np.uint64(64 - VALUE_BITS)).astype(np.int64)
