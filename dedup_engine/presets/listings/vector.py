"""The dense vector in which a listing's candidates are its nearest neighbours."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dedup_engine.arrays import Floats
from dedup_engine.candidates.vectors import centred
from dedup_engine.presets.listings.facts import Facts
from dedup_engine.presets.listings.wording import CATEGORIES

CATEGORY_DISTANCE, DEAL_DISTANCE = 3, 10


class Weights(NamedTuple):
    """A distance of 1 is a clear difference."""

    position: float  # per kilometre
    price: float  # per unit of its logarithm, as is area
    area: float
    rooms: float
    floor: float


WEIGHTS = {
    "flat": Weights(position=3, price=5, area=8, rooms=0.5, floor=0.5),
    "room": Weights(position=3, price=5, area=3, rooms=0, floor=0.5),
    "house": Weights(position=1, price=5, area=5, rooms=0.2, floor=0),
    "land": Weights(position=0.5, price=4, area=8, rooms=0, floor=0),
    "commercial": Weights(position=3, price=3, area=8, rooms=0, floor=0.2),
    "parking": Weights(position=6, price=5, area=1, rooms=0, floor=0.2),
}


def listing_vector(
    facts: Facts, points: Floats, factors: Mapping[str, float]
) -> dict[str, Floats]:
    """An unknown figure is taken as typical.

    Where others have a position, a listing without one is not searched.

    `factors` multiply the weights of those names, in every category.
    """
    categories = np.nan_to_num(facts.category.value).astype(int)
    scaled = np.array([WEIGHTS[name] for name in CATEGORIES]) * [
        factors.get(name, 1) for name in Weights._fields
    ]
    weights = scaled[categories].T[:, :, None]
    position, *figure_weights = weights
    figures = (
        facts.log_price,
        facts.log_area.value,
        facts.rooms.value,
        facts.floor.value,
    )
    statistics = facts.statistics / "vector"
    parts = {
        name: weight * np.nan_to_num(centred(values, statistics / name))[:, None]
        for name, weight, values in zip(
            Weights._fields[1:], figure_weights, figures, strict=True
        )
        if (statistics / name / "known").chosen(np.isfinite(values).any().item)
    }
    if (statistics / "placed").chosen(
        lambda: bool(np.isfinite(points).sum() > points.size / 2)
    ):
        parts["position"] = position * centred(points, statistics / "position") / 1000
    if not parts:
        return {}
    return parts | {
        "category": CATEGORY_DISTANCE * np.eye(len(CATEGORIES))[categories],
        "deal": DEAL_DISTANCE * np.nan_to_num(facts.deal.value)[:, None],
    }
