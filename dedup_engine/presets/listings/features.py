"""The names of the preset's features, and how explanations put them."""

from collections.abc import Mapping

from dedup_engine.evidence import Feature

# For each measure: its topic (a column's role, where it has one), direction, pivot, and words for and against.
_MEASURES: dict[str, tuple[str, int, float, str, str]] = {
    "same deal": ("deal", 1, 0.5, "the deal is the same", "one is for sale and the other for rent"),
    "same category": ("category", 1, 0.5, "the kind of property is the same", "the kind of property differs"),
    "offer share": ("category", -1, 0.2, "few offers are of this kind", ""),
    "new building": ("new", -1, 0.5, "", "new buildings have many flats alike"),
    "area gap": ("area", -1, 0.02, "the area agrees", "the area differs"),
    "area rounds alike": ("area", 1, 0.5, "the area agrees", "the area differs"),
    "area share": ("area", -1, 0.02, "", "many homes have this area"),
    "rooms gap": ("rooms", -1, 0.5, "the room count agrees", "the room count differs"),
    "bedrooms gap": ("bedrooms", -1, 0.5, "the bedroom count agrees", "the bedroom count differs"),
    "floor gap": ("floor", -1, 0.5, "the floor is the same", "the floor differs"),
    "floor share": ("floor", -1, 0.1, "", ""),
    "floors listed": ("floor", 0, 0.5, "", ""),
    "same lot": ("lot", 1, 0.5, "the lot number is the same", "the lot number differs"),
    "price gap": ("price", -1, 0.09, "the price is close", "the price differs"),
    "kitchen gap": ("kitchen", -1, 1, "the kitchen area agrees", "the kitchen area differs"),
    "ceiling gap": ("ceiling", -1, 0.1, "the ceiling height agrees", "the ceiling height differs"),
    "year gap": ("year", -1, 3, "the year built agrees", "the year built differs"),
    "storeys gap": ("storeys", -1, 0.5, "the building's height agrees", "the building's height differs"),
    "plot gap": ("plot", -1, 0.1, "the plot's area agrees", "the plot's area differs"),
    "same building type": ("building", 1, 0.5, "the building type is the same", "the building type differs"),
    "same lift": ("lift", 1, 0.5, "they agree about the lift", "only one has a lift"),
    "amenities": ("amenities", 1, 0.5, "the amenities agree", "the amenities differ"),
    "metres": ("place", -1, 250, "the pins are close", "the pins are far apart"),
    "same street": ("address", 1, 0.8, "the street is the same", "the street differs"),
    "house gap": ("address", -1, 2.5, "the house number is the same or next door", "the house number differs"),
    "same district": ("district", 1, 0.5, "the district is the same", "the district differs"),
    "same city": ("city", 1, 0.5, "the city is the same", "the city differs"),
    "crowd": ("place", -1, 30, "few other listings are as near", "many other listings are as near"),
    "own phrases": ("description", 1, 2, "they share phrases that other homes lack", "the texts are not copies"),
    "own phrases share": ("description", 1, 0.5, "one text is largely a copy of the other", "the texts are not copies"),
    "wording": ("description", 1, 0.3, "the texts are worded alike", "the texts are worded differently"),
    "full copy": ("description", 1, 0.5, "one is a full copy of the other", ""),
    "own photos": ("photos", 1, 0.3, "they share a photo that other homes lack", "they share no photo of their own"),
    "same seller": ("seller", 1, 0.5, "the seller is the same", "the seller differs"),
    "same source": ("source", -1, 0.5, "", "both come from one source"),
    "same page": ("page", 1, 0.5, "the web address is the same", ""),
    # The parts of the log odds before any label.
    "place odds": ("place", 1, -4, "few other listings are as near", "little ties them to one place"),
    "kind odds": ("category", 1, 0, "", "the kind of offer differs"),
    "size odds": ("area", 1, 0, "the size agrees", "the size differs"),
    "floor odds": ("floor", 1, 0, "the floor or lot is the same", "the floor or lot differs"),
    "price odds": ("price", 1, 0, "the price is close", "the price differs"),
    "details odds": ("details", 1, 0, "details of the home agree", "details of the home differ"),
    "text odds": ("description", 1, 0.1, "the texts share wording", "the texts are not copies"),
    "photos odds": ("photos", 1, 0.1, "they share a photo that few homes have", "they share no photo of their own"),
    "seller odds": ("seller", 1, 0, "the seller or page is the same", "one seller describes them differently"),
    "lots odds": ("new", 1, -0.01, "", "a builder may have several identical lots"),
    "rivals odds": ("rivals", 1, -0.3, "", "one of them fits other homes as well"),
}


def feature_name(measure: str) -> str:
    return f"{_MEASURES[measure][0]}: listing {measure}"


def feature(measure: str, roles: Mapping[str, str]) -> Feature:
    topic, direction, pivot, supports, opposes = _MEASURES[measure]
    return Feature(feature_name(measure), roles.get(topic, ""), supports, opposes, direction, pivot)
