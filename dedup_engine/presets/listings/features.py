"""The names of the preset's features, and how explanations put them."""

from collections.abc import Mapping

from dedup_engine.features.feature import Feature
from dedup_engine.phrases import _

# For each measure: its topic (a column's role, where it has one), direction, pivot, and
# words for and against.
_MEASURES: dict[str, tuple[str, int, float, str, str]] = {
    "same deal": (
        "deal",
        1,
        0.5,
        _("the deal is the same"),
        _("one is for sale and the other for rent"),
    ),
    "same category": (
        "category",
        1,
        0.5,
        _("the kind of property is the same"),
        _("the kind of property differs"),
    ),
    "offer share": ("category", -1, 0.2, _("few offers are of this kind"), ""),
    "new building": ("new", -1, 0.5, "", _("new buildings have many flats alike")),
    "area gap": ("area", -1, 0.02, _("the area agrees"), _("the area differs")),
    "area rounds alike": ("area", 1, 0.5, _("the area agrees"), _("the area differs")),
    "area share": ("area", -1, 0.02, "", _("many homes have this area")),
    "rooms gap": (
        "rooms",
        -1,
        0.5,
        _("the room count agrees"),
        _("the room count differs"),
    ),
    "bedrooms gap": (
        "bedrooms",
        -1,
        0.5,
        _("the bedroom count agrees"),
        _("the bedroom count differs"),
    ),
    "floor gap": ("floor", -1, 0.5, _("the floor is the same"), _("the floor differs")),
    "floor share": ("floor", -1, 0.1, "", ""),
    "floors listed": ("floor", 0, 0.5, "", ""),
    "same lot": (
        "lot",
        1,
        0.5,
        _("the lot number is the same"),
        _("the lot number differs"),
    ),
    "price gap": ("price", -1, 0.09, _("the price is close"), _("the price differs")),
    "kitchen gap": (
        "kitchen",
        -1,
        1,
        _("the kitchen area agrees"),
        _("the kitchen area differs"),
    ),
    "ceiling gap": (
        "ceiling",
        -1,
        0.1,
        _("the ceiling height agrees"),
        _("the ceiling height differs"),
    ),
    "year gap": (
        "year",
        -1,
        3,
        _("the year built agrees"),
        _("the year built differs"),
    ),
    "storeys gap": (
        "storeys",
        -1,
        0.5,
        _("the building's height agrees"),
        _("the building's height differs"),
    ),
    "plot gap": (
        "plot",
        -1,
        0.1,
        _("the plot's area agrees"),
        _("the plot's area differs"),
    ),
    "same building type": (
        "building",
        1,
        0.5,
        _("the building type is the same"),
        _("the building type differs"),
    ),
    "same lift": (
        "lift",
        1,
        0.5,
        _("they agree about the lift"),
        _("only one has a lift"),
    ),
    "amenities": (
        "amenities",
        1,
        0.5,
        _("the amenities agree"),
        _("the amenities differ"),
    ),
    "metres": ("place", -1, 250, _("the pins are close"), _("the pins are far apart")),
    "same street": (
        "address",
        1,
        0.8,
        _("the street is the same"),
        _("the street differs"),
    ),
    "house gap": (
        "address",
        -1,
        2.5,
        _("the house number is the same or next door"),
        _("the house number differs"),
    ),
    "same district": (
        "district",
        1,
        0.5,
        _("the district is the same"),
        _("the district differs"),
    ),
    "same city": ("city", 1, 0.5, _("the city is the same"), _("the city differs")),
    "crowd": (
        "place",
        -1,
        30,
        _("few other listings are as near"),
        _("many other listings are as near"),
    ),
    "own phrases": (
        "description",
        1,
        2,
        _("they share phrases that other homes lack"),
        _("the texts are not copies"),
    ),
    "own phrases share": (
        "description",
        1,
        0.5,
        _("one text is largely a copy of the other"),
        _("the texts are not copies"),
    ),
    "wording": (
        "description",
        1,
        0.3,
        _("the texts are worded alike"),
        _("the texts are worded differently"),
    ),
    "full copy": ("description", 1, 0.5, _("one is a full copy of the other"), ""),
    "own photos": (
        "photos",
        1,
        0.3,
        _("they share a photo that other homes lack"),
        _("they share no photo of their own"),
    ),
    "same seller": (
        "seller",
        1,
        0.5,
        _("the seller is the same"),
        _("the seller differs"),
    ),
    "same source": ("source", -1, 0.5, "", _("both come from one source")),
    "same page": ("page", 1, 0.5, _("the web address is the same"), ""),
    # The parts of the log odds before any label.
    "place odds": (
        "place",
        1,
        -4,
        _("few other listings are as near"),
        _("little ties them to one place"),
    ),
    "kind odds": ("category", 1, 0, "", _("the kind of offer differs")),
    "size odds": ("area", 1, 0, _("the size agrees"), _("the size differs")),
    "floor odds": (
        "floor",
        1,
        0,
        _("the floor or lot is the same"),
        _("the floor or lot differs"),
    ),
    "price odds": ("price", 1, 0, _("the price is close"), _("the price differs")),
    "details odds": (
        "details",
        1,
        0,
        _("details of the home agree"),
        _("details of the home differ"),
    ),
    "text odds": (
        "description",
        1,
        0.1,
        _("the texts share wording"),
        _("the texts are not copies"),
    ),
    "photos odds": (
        "photos",
        1,
        0.1,
        _("they share a photo that few homes have"),
        _("they share no photo of their own"),
    ),
    "seller odds": (
        "seller",
        1,
        0,
        _("the seller or page is the same"),
        _("one seller describes them differently"),
    ),
    "lots odds": ("new", 1, -0.01, "", _("a builder may have several identical lots")),
    "rivals odds": ("rivals", 1, -0.3, "", _("one of them fits other homes as well")),
}


def feature_name(measure: str) -> str:
    return f"{_MEASURES[measure][0]}: listing {measure}"


def feature(measure: str, roles: Mapping[str, str]) -> Feature:
    topic, direction, pivot, supports, opposes = _MEASURES[measure]
    return Feature(
        feature_name(measure), roles.get(topic, ""), supports, opposes, direction, pivot
    )
