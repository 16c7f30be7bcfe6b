"""Property listings: one home advertised many times, among many homes that look alike."""

from dedup_engine.presets.listings.domain import Listings

__all__ = ["Listings"]
