"""What a dataset's owner may choose."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from dedup_engine.schema import Kind

DEFAULT_THRESHOLD = 0.5
DEFAULT_NEIGHBOURS = 100
# Raise this when a feature changes its meaning: stored evidence and models are then out
# of date.
FEATURE_VERSION = 9
# Likewise when a fit's files change: the next run is then a full one.
FIT_VERSION = f"{FEATURE_VERSION}.1"


class Preset(StrEnum):
    auto = "auto"
    listings = "listings"
    places = "places"
    products = "products"


class Scope(StrEnum):
    all = "all"
    within_source = "within-source"
    across_sources = "across-sources"
    # Across sources, and a cluster holds at most one record of each.
    one_to_one = "one-to-one"


class Method(StrEnum):
    average = "average"
    binomial = "binomial"


@dataclass(frozen=True)
class Settings:
    kinds: Mapping[str, Kind]
    preset: Preset = Preset.auto
    scope: Scope | None = None  # None leaves it to the preset
    reference: str = ""  # the source that is a master list
    neighbours: int = DEFAULT_NEIGHBOURS
    # Search with Qdrant even where a matrix product is quicker.
    always_index: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)  # read by the preset
    # For each `rules.Effect`, the columns that have it.
    rules: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Settings":
        kinds = {column: Kind(kind) for column, kind in stored["kinds"].items()}
        scope = stored["scope"] and Scope(stored["scope"])
        return cls(
            **{
                **stored,
                "kinds": kinds,
                "preset": Preset(stored["preset"]),
                "scope": scope,
            }
        )

    def fingerprint(self) -> str:
        """Equal fingerprints give equal evidence on equal records."""
        text = json.dumps([FEATURE_VERSION, asdict(self)], sort_keys=True, default=str)
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
