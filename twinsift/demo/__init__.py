"""Sample data with known truth, and the demo that is set up on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Generated:
    rows: list[dict[str, str]]
    truth: dict[str, str]
    """Record id to entity: two records are duplicates exactly when their entities are
    equal.
    """
