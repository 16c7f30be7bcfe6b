"""The probability of "same" before any label."""

import numpy as np

from dedup_engine.arrays import Floats, sigmoid
from dedup_engine.context import Rivalry
from dedup_engine.evidence import Feature
from dedup_engine.measures import Measures
from dedup_engine.progress import Progress
from dedup_engine.records import Records

SAME_SOURCE = Feature("same source", "", "where they come from fits a duplicate", "both come from one source")


def general_prior(records: Records, pairs: Measures, cheap: Floats, progress: Progress) -> Floats:
    same_source = records.sources[pairs.left] == records.sources[pairs.right]
    pairs.add({SAME_SOURCE: same_source})
    pairs.add(Rivalry(records.sources, pairs.left, pairs.right).features("similarity", cheap))
    if records.source_count == 1:
        return sigmoid(12 * (cheap - 0.55))
    return sigmoid(10 * (cheap - 0.5) + 15 * np.minimum(pairs["similarity: smaller lead"], 0.15) - 3 * same_source)
