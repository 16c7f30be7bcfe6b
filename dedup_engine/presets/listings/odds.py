"""The log odds that two listings are one home, as a sum of parts that a person can
follow.

The place sets the starting odds: one against the number of listings that are just as
near. Every other part is the log of how much likelier its measure is for one home than
for two. An unknown measure adds nothing.
"""

import numpy as np

from dedup_engine.arrays import Bools, Floats, sigmoid
from dedup_engine.features.measures import Measures
from dedup_engine.presets.listings.features import feature_name

# A false merge hides a real offer, so it must be clearly likelier than not.
CAUTION = 0.7
# Identical lots stay just below even odds, where a person will be asked.
MOST_FOR_LOTS = -0.7
SURE = 4
# Each curve maps a measure to log odds, with straight lines between its points.
Curve = dict[float, float]
_DETAILS: dict[str, Curve] = {
    "kitchen gap": {0.2: 1, 1: 0, 3: -1.5},
    "ceiling gap": {0.02: 0.7, 0.1: 0, 0.3: -1.5},
    "year gap": {0: 0.7, 3: 0, 15: -1.5},
    "storeys gap": {0: 0.5, 1: -0.5, 3: -2},
    "plot gap": {0.01: 1.5, 0.1: 0, 0.3: -2.5},
    "same building type": {0: -1, 1: 0.2},
    "same lift": {0: -1.2, 1: 0.1},
    "amenities": {0: -0.4, 1: 0.4},
}


def weigh(pairs: Measures) -> dict[str, Floats]:
    """The parts of each pair's log odds."""
    measures = _Reading(pairs)
    parts = {
        "place odds": _place(measures) - CAUTION,
        "kind odds": _kind(measures),
        "size odds": _size(measures),
        "floor odds": _floor(measures),
        "price odds": _price(measures),
        "details odds": _details(measures),
        "text odds": _text(measures),
        "photos odds": _photos(measures),
        "seller odds": _seller(measures),
    }
    excess = np.maximum(np.sum(list(parts.values()), axis=0) - MOST_FOR_LOTS, 0)
    return parts | {"lots odds": -excess * _are_builders_lots(measures)}


def probability(log_odds: Floats) -> Floats:
    """The parts overlap, so a large sum overstates.

    Damping it also keeps a full copy ahead of a near one.
    """
    beyond = np.maximum(log_odds - SURE, 0)
    return sigmoid(log_odds - beyond + np.log1p(beyond))


class _Reading:
    def __init__(self, pairs: Measures) -> None:
        self._pairs = pairs

    def __getitem__(self, name: str) -> Floats:
        return self._pairs[feature_name(name)]

    def along(self, name: str, curve: Curve) -> Floats:
        return _along(self[name], curve)


def _along(values: Floats, curve: Curve) -> Floats:
    return np.where(
        np.isnan(values), 0, np.interp(values, list(curve), list(curve.values()))
    )


def _place(measures: _Reading) -> Floats:
    pins = measures.along(
        "metres", {60: 0, 300: -0.7, 700: -2, 1500: -5, 5000: -10, 50_000: -16}
    )
    # A pin may be dropped anywhere, or at the city's centre, while the address is
    # right.
    pins = np.where(measures["house gap"] == 0, np.maximum(pins, -2) + 0.5, pins)
    address = measures.along("same street", {0.2: -3, 0.8: 0}) + measures.along(
        "house gap", {0: 0, 2: -0.7, 4: -1.5, 8: -3}
    )
    region = measures.along("same district", {0: -1.5, 1: 0}) + measures.along(
        "same city", {0: -4, 1: 0}
    )
    return pins + address + region - np.log(np.maximum(measures["crowd"], 3))


def _kind(measures: _Reading) -> Floats:
    conflict = measures.along("same deal", {0: -20, 1: 0}) + measures.along(
        "same category", {0: -4, 1: 0}
    )
    return (
        np.where(measures["same category"] == 1, -np.log(measures["offer share"]), 0)
        + conflict
    )


def _size(measures: _Reading) -> Floats:
    # Neighbours repeat a few plans, so the nearer two homes are, the less an equal area
    # proves.
    chance = (
        measures["area share"]
        + np.minimum(0.15, 1 / measures["crowd"])
        + 0.15 * measures["new building"]
    )
    close = measures.along(
        "area gap", {0.02: 0.8, 0.05: 0.5, 0.09: 0, 0.14: -3.5, 0.3: -6, 0.7: -9}
    )
    area = np.where(measures["area rounds alike"] == 1, np.log(0.7 / chance), close)
    rooms = measures.along("rooms gap", {0: 0.5, 1: -2, 2: -5})
    return area + rooms + measures.along("bedrooms gap", {0: 0.2, 1: -0.8, 2: -2})


def _floor(measures: _Reading) -> Floats:
    # A floor read from the text may be the wrong one, or counted another way.
    differs = np.where(measures["floors listed"] == 1, -10, -7)
    floor = np.where(
        measures["floor gap"] == 0, -np.log(measures["floor share"]), differs
    )
    return np.where(np.isnan(measures["floor gap"]), 0, floor) + measures.along(
        "same lot", {0: -10, 1: 3}
    )


def _price(measures: _Reading) -> Floats:
    odds = measures.along(
        "price gap",
        {0: 2.5, 0.004: 1.2, 0.04: 0.7, 0.09: 0, 0.14: -2, 0.25: -4, 0.7: -7, 3: -14},
    )
    # A builder prices by the square metre.
    return np.where(measures["new building"] == 1, np.minimum(odds, 0.7), odds)


def _details(measures: _Reading) -> Floats:
    # They mostly describe the building, so their agreements are not independent.
    return np.clip(
        np.sum(
            [measures.along(name, curve) for name, curve in _DETAILS.items()], axis=0
        ),
        -5,
        2,
    )


def _text(measures: _Reading) -> Floats:
    amount = measures.along("own phrases", {0: 0, 2: 1.5, 6: 5, 15: 8, 40: 11})
    copied = amount * measures.along("own phrases share", {0.05: 0, 0.3: 0.6, 0.7: 1})
    # Full copies of a resale listing are one home, even if the text is short.
    whole = (
        (measures["full copy"] == 1)
        & (measures["new building"] == 0)
        & (measures["own phrases"] >= 2)
    )
    return np.where(whole, np.maximum(copied, 8), copied) + measures.along(
        "wording", {0: -0.5, 0.15: 0, 0.6: 0.7}
    )


def _photos(measures: _Reading) -> Floats:
    return measures.along("own photos", {0.1: 0, 0.3: 1.5, 1: 5, 3: 8})


def _seller(measures: _Reading) -> Floats:
    same = measures["same seller"] == 1
    # A seller reuses the text for one home, so two texts from one seller suggest two
    # homes.
    own = np.where(same, measures.along("wording", {0.1: -1, 0.6: 0.7}), 0)
    return own + 8 * (measures["same page"] == 1)


def _are_builders_lots(measures: _Reading) -> Bools:
    """A builder lists each lot once, and may have several just alike, even on one
    floor.
    """
    alike = (measures["new building"] == 1) & (measures["wording"] > 0.9)
    one_seller = (measures["same source"] == 1) & (measures["same seller"] != 0)
    return (
        alike & one_seller & (measures["same lot"] != 1) & (measures["same page"] != 1)
    )
