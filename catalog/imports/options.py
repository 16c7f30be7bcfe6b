"""What a person may say about an import."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from catalog.datasets.columns import Names


@dataclass(frozen=True)
class Options:
    """A setting left as None keeps the dataset's own."""

    preset: str | None = None
    scope: str | None = None
    reference: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    replace_source: bool = False
    force: bool = False
    # Off where a refusal is stored, beyond the reach of an erasure.
    quotes_records: bool = True
    # For a header, the dataset's columns that it fills; none for a column of its own.
    mapping: Names = field(default_factory=dict)
    rules: Names = field(default_factory=dict)
