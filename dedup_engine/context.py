"""Features that judge a pair against its rivals: the other candidates of its two records."""

import numpy as np

from dedup_engine.arrays import Floats, Ints, run_starts
from dedup_engine.evidence import Feature
from dedup_engine.measures import Measured


def _order(groups: Ints, scores: Floats) -> tuple[Ints, Ints]:
    """The order by group, best score first, and where each group starts in it. Scores run from 0 to 1."""
    keys = groups.astype(np.int64) << 20 | ((1 - scores) * (2**20 - 1)).astype(np.int64)
    order = np.argsort(keys)
    return order, keys[order]


def ranks(groups: Ints, scores: Floats) -> Ints:
    """How many in each entry's group score higher."""
    order, keys = _order(groups, scores)
    found = np.empty(len(order), dtype=np.int32)
    found[order] = _start_of_run(keys) - _start_of_run(keys >> 20)
    return found


def _start_of_run(ordered: Ints) -> Ints:
    starts = run_starts(ordered)
    return np.repeat(starts, np.diff(starts, append=len(ordered)))


def best_rivals(groups: Ints, scores: Floats) -> Floats:
    """For each entry, the best score among the others in its group, or 0. Groups are numbered from 0."""
    size = groups.max(initial=0) + 1
    best, second = np.zeros(size, dtype=scores.dtype), np.zeros(size, dtype=scores.dtype)
    np.maximum.at(best, groups, scores)
    leads = scores == best[groups]
    np.maximum.at(second, groups[~leads], scores[~leads])
    tied = np.bincount(groups[leads], minlength=size) > 1
    return np.where(leads & ~tied[groups], second[groups], best[groups])


class Rivalry:
    """Every pair seen from both of its records."""

    def __init__(self, sources: Ints, left: Ints, right: Ints) -> None:
        self.ends, self.others = np.r_[left, right], np.r_[right, left]
        # A record's candidates from one source compete most directly.
        self.contests = np.unique(self.ends.astype(np.int64) << 32 | sources[self.others], return_inverse=True)[1]

    def features(self, name: str, scores: Floats) -> Measured:
        both = np.r_[scores, scores]
        leads = (both - best_rivals(self.contests, both)).reshape(2, -1)
        overall = (both - best_rivals(self.ends, both)).reshape(2, -1)
        places = ranks(self.contests, both).reshape(2, -1)
        best, rival = "each is the other's best match", "another record matches one of them as well or better"
        one, both_have = "one is the other's best match", "both have other matches that are as good or better"
        return {
            Feature(name, "", "the records are alike overall", "the records are not much alike overall", 1): scores,
            Feature(f"{name}: smaller lead", "", best, rival, 1): leads.min(axis=0),
            Feature(f"{name}: larger lead", "", one, both_have, 1): leads.max(axis=0),
            Feature(f"{name}: smaller overall lead", "", best, rival, 1): overall.min(axis=0),
            Feature(f"{name}: larger overall lead", "", one, both_have, 1): overall.max(axis=0),
            Feature(f"{name}: worse rank", "", best, rival, -1): places.max(axis=0),
            Feature(f"{name}: better rank", "", one, both_have, -1): places.min(axis=0),
        }
