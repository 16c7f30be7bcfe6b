"""Records that share a rare picture are worth comparing, whatever else they say."""

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Ints, pair_keys
from dedup_engine.photos.references import photo_columns, record_photos
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.tokens import TokenSets

# A picture in more records than this is a logo, a render or a stock photo.
MOST_HOLDERS = 20


def photo_pairs(table: Table, settings: Settings) -> Ints:
    """The keys of the pairs that share one."""
    if not photo_columns(table, settings.kinds):
        return np.zeros(0, dtype=np.int64)
    photos = TokenSets.of(record_photos(table, settings.kinds))
    rare = photos.matrix[:, np.flatnonzero(photos.holders <= MOST_HOLDERS)]
    return pair_keys(*sparse.triu(rare @ rare.T, k=1).nonzero())
