"""The homes on the market in a district: the entities behind the listings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from random import Random

from twinsift.demo.listings.city import Building, Development, District, Plan, Site
from twinsift.demo.listings.phrases import FLAT_TOPICS, HOUSE_TOPICS, Fact, Topic

MONTHLY_RENT_SHARE = 0.0042


@dataclass(frozen=True, slots=True)
class Home:
    category: str
    deal: str
    building: Building
    plan: Plan
    floor: int | None
    price: float
    facts: tuple[Fact, ...] = ()
    development: Development | None = None
    lot: int | None = None


def homes(rng: Random, district: District) -> Iterator[Home]:
    """Distinct homes in random order, several times as many as a district lists."""
    supply = {
        "resale": _resale_flats(rng, district.buildings),
        "newbuild": _lots(rng, district.development),
        "house": (_house(rng, plot) for plot in district.plots),
    }
    while home := next(supply[rng.choices(list(supply), (72, 20, 8))[0]], None) or next(
        supply["resale"], None
    ):
        if home.category == "newbuild":
            yield home
            continue
        luck = rng.random()
        if luck < 0.76:
            yield home
        if luck > 0.71:  # the overlap is offered both ways, which makes two entities
            yield replace(
                home,
                deal="rent",
                price=home.price * MONTHLY_RENT_SHARE * rng.uniform(0.9, 1.1),
            )


def _resale_flats(rng: Random, buildings: list[Building]) -> Iterator[Home]:
    """Flats of one building repeat its few plans, but never the same room count on the
    same floor.
    """
    places = [
        (building, plan, floor)
        for building in buildings
        for plan in {plan.rooms: plan for plan in building.plans}.values()
        for floor in range(1, building.storeys + 1)
    ]
    rng.shuffle(places)
    for building, plan, floor in places:
        price = plan.area * building.site.price_per_metre * rng.uniform(0.86, 1.16)
        yield Home(
            "resale", "sale", building, plan, floor, price, _facts(rng, FLAT_TOPICS)
        )


def _lots(rng: Random, development: Development) -> Iterator[Home]:
    """Lots of one plan differ only in floor, lot number and a premium for height."""
    building = development.building
    places = list(
        enumerate(product(range(2, building.storeys + 1), building.plans), start=1)
    )
    rng.shuffle(places)
    for lot, (floor, plan) in places:
        price = plan.area * building.site.price_per_metre * (1.1 + 0.012 * (floor // 3))
        yield Home(
            "newbuild",
            "sale",
            building,
            plan,
            floor,
            price,
            development=development,
            lot=lot,
        )


def _house(rng: Random, plot: Site) -> Home:
    rooms = rng.randint(3, 7)
    plan = Plan(rooms, round(rooms * rng.uniform(24, 36)))
    building = Building(
        plot,
        2,
        rng.randint(1925, 2018),
        rng.choice(("brick", "timber", "stone")),
        (plan,),
    )
    price = plan.area * plot.price_per_metre * rng.uniform(0.85, 1.2)
    return Home(
        "house",
        "sale",
        building,
        plan,
        None,
        price,
        _facts(rng, HOUSE_TOPICS, plot=rng.randint(30, 120) * 10),
    )


def _facts(rng: Random, topics: tuple[Topic, ...], plot: int = 0) -> tuple[Fact, ...]:
    figures = {
        "renovated": rng.randint(2019, 2025),
        "kitchen": rng.randint(6, 12),
        "ceiling": rng.choice((2.9, 3.0, 3.1, 3.2, 3.4)),
        "plot": plot,
    }
    chosen = [
        rng.choice(topics[index])
        for index in sorted(rng.sample(range(len(topics)), rng.randint(4, 5)))
    ]
    return tuple(
        tuple(wording.format_map(figures) for wording in fact) for fact in chosen
    )
