"""How one home is advertised several times, and what each advert gets wrong."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from twinsift.demo.listings import names as names
from twinsift.demo.listings.city import City, Plan, Point, Seller, Site
from twinsift.demo.listings.homes import Home
from twinsift.demo.listings.phrases import PRICE_CUT_OPENINGS, REPOST_OPENINGS
from twinsift.demo.listings.text import Text, agent_text, builder_text, owner_text

FIRST_DAY = date(2026, 1, 12)
COPIES_WEIGHTS = (74, 14, 6.5, 3, 1.5, 0.7, 0.3)
"""Per cent of homes that have 0, 1, 2... further adverts."""
BLANK_RATES = {
    "description": 0.08,
    "district": 0.06,
    "floor": 0.06,
    "phone": 0.12,
    "rooms": 0.02,
    "area": 0.02,
}


@dataclass(frozen=True, slots=True)
class Advert:
    source: str
    seller: Seller
    text: Text
    address: str
    pin: Point
    plan: Plan
    floor: int | None
    price: float
    posted: date


def advertise(city: City, home: Home, agents: list[Seller]) -> list[dict[str, str]]:
    """Every listing of one home, without ids."""
    rng = city.rng
    adverts = [_first_advert(city, home, agents)]
    for _ in range(rng.choices(range(len(COPIES_WEIGHTS)), COPIES_WEIGHTS)[0]):
        if rng.random() < 0.2:
            adverts.append(_repost(rng, rng.choice(adverts)))
        else:
            adverts.append(_agent_copy(rng, home, rng.choice(agents), adverts[0]))
    return [_row(rng, home, advert) for advert in adverts]


def _first_advert(city: City, home: Home, agents: list[Seller]) -> Advert:
    rng, site = city.rng, home.building.site
    posted = FIRST_DAY + timedelta(days=rng.randrange(120))
    if home.development:
        source, seller, text = (
            names.BUILDERS_PORTAL,
            home.development.builder,
            builder_text(rng, home),
        )
    elif rng.random() < 0.5:
        source = (
            names.OWNERS_PORTAL
            if rng.random() < 0.8
            else rng.choice(names.AGENT_PORTALS)
        )
        seller, text = (
            Seller(names.person_name(rng), next(city.phones)),
            owner_text(rng, home),
        )
    else:
        # Lone adverts are as sloppy as copies, so sloppiness does not give a duplicate
        # away.
        return _agent_advert(rng, home, rng.choice(agents), posted, original=None)
    pin = site.position if home.development else site.position.scattered(rng, 12)
    address = _street_address(source, site.street, site.number)
    return Advert(
        source, seller, text, address, pin, home.plan, home.floor, home.price, posted
    )


def _agent_copy(rng: Random, home: Home, agent: Seller, first: Advert) -> Advert:
    advert = _agent_advert(
        rng, home, agent, first.posted + timedelta(days=rng.randint(0, 35)), first.text
    )
    change = rng.choices(
        (1, rng.uniform(1.01, 1.04), rng.uniform(0.91, 0.99)), (45, 22, 33)
    )[0]
    return replace(advert, price=home.price * change)


def _agent_advert(
    rng: Random, home: Home, agent: Seller, posted: date, original: Text | None
) -> Advert:
    site, source, plan = (
        home.building.site,
        rng.choice(names.AGENT_PORTALS),
        _claimed_plan(rng, home),
    )
    address, pin = _claimed_place(rng, source, site)
    text = agent_text(rng, home, plan, original)
    return Advert(
        source, agent, text, address, pin, plan, home.floor, home.price, posted
    )


def _repost(rng: Random, advert: Advert) -> Advert:
    """The same seller posts again on the same portal to get back to the top."""
    cut = rng.random() < 0.55
    opening = rng.choice(PRICE_CUT_OPENINGS if cut else REPOST_OPENINGS)
    body = advert.text.body
    for earlier in filter(None, (*PRICE_CUT_OPENINGS, *REPOST_OPENINGS)):
        body = body.removeprefix(f"{earlier} ")
    return replace(
        advert,
        text=replace(advert.text, body=f"{opening} {body}".strip()),
        price=advert.price * (rng.uniform(0.93, 0.98) if cut else 1),
        posted=advert.posted + timedelta(days=rng.randint(7, 30)),
    )


def _claimed_plan(rng: Random, home: Home) -> Plan:
    """Agents round the area, add the balcony to it, or count the kitchen as a room."""
    rooms, area = home.plan.rooms, home.plan.area
    claimed_area = rng.choices(
        (area, round(area), round(area * rng.uniform(1.02, 1.09))), (42, 36, 22)
    )[0]
    return Plan(rooms + (not home.development and rng.random() < 0.04), claimed_area)


def _claimed_place(rng: Random, source: str, site: Site) -> tuple[str, Point]:
    """Agents blur the place so that buyers cannot go round them."""
    pin = site.position.scattered(rng, rng.choices((15, 70, 220), (55, 33, 12))[0])
    luck = rng.random()
    if luck < 0.1:
        return f"near {site.station.name} metro", rng.choice(
            (pin, site.station.position)
        )
    if luck < 0.2:
        return site.street, pin
    number = (
        site.number if luck > 0.32 else max(1, site.number + rng.choice((-2, -1, 1, 2)))
    )
    return _street_address(source, site.street, number), pin


def _street_address(source: str, street: str, number: int) -> str:
    """Each portal has its house style."""
    name, _, kind = street.rpartition(" ")
    styles = {
        "flatfinch": f"{number} {name} {names.STREET_TYPES[kind]}",
        "roofscout": f"{street}, {number}",
    }
    return styles.get(source, f"{number} {street}")


def _row(rng: Random, home: Home, advert: Advert) -> dict[str, str]:
    text, (latitude, longitude) = advert.text, advert.pin.degrees()
    step = 10 if home.deal == "rent" else 500 if home.development else 1000
    row = {
        "source": advert.source,
        "title": text.title,
        "description": " ".join(
            filter(None, (text.body, text.closing, advert.seller.boilerplate))
        ),
        "address": advert.address,
        "district": home.building.site.district,
        "latitude": f"{latitude:.5f}",
        "longitude": f"{longitude:.5f}",
        "price": str(round(advert.price / step) * step),
        "area": f"{advert.plan.area:g}",
        "rooms": str(advert.plan.rooms),
        "floor": str(advert.floor or ""),
        "category": home.category,
        "deal": home.deal,
        "seller": advert.seller.name,
        "phone": advert.seller.phone,
        "posted": advert.posted.isoformat(),
    }
    return row if advert.source == names.BUILDERS_PORTAL else row | _blanks(rng, home)


def _blanks(rng: Random, home: Home) -> dict[str, str]:
    """Fields left empty, though never so many that a person could not tell the home
    from its neighbours.
    """
    columns = [column for column, rate in BLANK_RATES.items() if rng.random() < rate]
    if "floor" in columns and (home.development or "description" in columns):
        columns.remove("floor")
    if rng.random() < 0.04:
        columns += ["latitude", "longitude"]
    return dict.fromkeys(columns, "")
