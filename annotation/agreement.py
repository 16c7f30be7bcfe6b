"""How far people agree, beyond chance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """For nominal answers, a sequence to each question. 1 is full agreement, and 0 what chance would give.

    None when no question has two answers, or when only one answer was ever given.
    """
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for answers in units:
        if len(answers) > 1:
            counts = Counter(answers)
            totals += counts
            observed += _unlike_pairs(counts) / (len(answers) - 1)
    return 1 - observed * (totals.total() - 1) / _unlike_pairs(totals) if len(totals) > 1 else None


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())
