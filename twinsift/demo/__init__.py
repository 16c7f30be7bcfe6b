"""What every sample-data generator returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Generated:
    rows: list[dict[str, str]]
    truth: dict[str, str]
    """Record id to entity: two records are duplicates exactly when their entities are equal."""
