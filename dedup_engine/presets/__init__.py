"""Domain knowledge on top of the any-table matcher."""

from dedup_engine.presets.base import Domain
from dedup_engine.presets.listings import Listings
from dedup_engine.settings import Preset

DOMAINS: dict[Preset, type[Domain]] = {
    Preset.auto: Domain,
    Preset.listings: Listings,
    Preset.places: Domain,
    Preset.products: Domain,
}
