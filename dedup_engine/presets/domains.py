"""The class behind each preset."""

from dedup_engine.presets.base import Domain
from dedup_engine.presets.listings.domain import Listings
from dedup_engine.presets.places.domain import Places
from dedup_engine.presets.products.domain import Products
from dedup_engine.settings import Preset

DOMAINS: dict[Preset, type[Domain]] = {
    Preset.auto: Domain,
    Preset.listings: Listings,
    Preset.places: Places,
    Preset.products: Products,
}
