"""Titles and descriptions, in the voices of owners, agents and builders."""

import re
from dataclasses import dataclass
from random import Random

from twinsift.demo.listings import phrases as phrases
from twinsift.demo.listings.city import Plan
from twinsift.demo.listings.homes import Home

NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight")


@dataclass(frozen=True, slots=True)
class Text:
    title: str
    body: str
    """What another seller might copy: no greeting to buyers, no boilerplate."""
    closing: str = ""


def owner_text(rng: Random, home: Home) -> Text:
    slots = _slots(rng, home, home.plan)
    sentences = [
        rng.choice(phrases.OWNER_OPENINGS[home.deal]),
        *_details(rng, home, share=0.95),
    ]
    title = _fill([rng.choice(phrases.OWNER_TITLES)], slots)
    return Text(
        title, _fill(sentences, slots), rng.choice(phrases.OWNER_CLOSINGS[home.deal])
    )


def builder_text(rng: Random, home: Home) -> Text:
    slots = _slots(rng, home, home.plan) | {"home": _home_names(home, home.plan)[0]}
    opening = phrases.BUILDER_OPENINGS[
        home.building.storeys % len(phrases.BUILDER_OPENINGS)
    ]
    sentences = [opening, "{pitch}", "Completion in {year}.", phrases.STATION_LINES[0]]
    return Text(
        _fill(list(phrases.BUILDER_TITLES), slots),
        _fill(sentences, slots),
        f"Lot {home.lot}.",
    )


def agent_text(rng: Random, home: Home, claimed: Plan, original: Text | None) -> Text:
    """A rewrite from the same facts, or the same sentences under a new opening."""
    slots = _slots(rng, home, claimed)
    if home.development:
        titles, openings = (
            phrases.NEWBUILD_AGENT_TITLES,
            phrases.NEWBUILD_AGENT_OPENINGS,
        )
        details = [
            "{pitch}",
            "Keys in {year}.",
            "Lot {lot}." if rng.random() < 0.4 else "",
        ]
        body = _fill([rng.choice(openings), *details], slots)
        return Text(
            _fill([rng.choice(titles)], slots),
            body,
            rng.choice(phrases.AGENT_CLOSINGS["sale"]),
        )
    if original and rng.random() < 0.35:
        details = re.split(r"(?<=\.) (?=[A-Z\d])", original.body)[1:]
    else:
        details = _details(rng, home, share=0.75)
    body = _fill([rng.choice(phrases.AGENT_OPENINGS), *details], slots)
    return Text(
        _fill([rng.choice(phrases.AGENT_TITLES)], slots),
        body,
        rng.choice(phrases.AGENT_CLOSINGS[home.deal]),
    )


def _details(rng: Random, home: Home, share: float) -> list[str]:
    sentences = [rng.choice(fact) for fact in home.facts if rng.random() < share]
    if rng.random() < 0.5:
        rng.shuffle(sentences)
    if rng.random() < 0.5:
        sentences.append(
            rng.choice(
                phrases.HOUSE_LINES
                if home.category == "house"
                else phrases.BUILDING_LINES
            )
        )
    if rng.random() < 0.5:
        sentences.append(rng.choice(phrases.STATION_LINES))
    return sentences


def _slots(rng: Random, home: Home, claimed: Plan) -> dict[str, object]:
    building, site = home.building, home.building.site
    return {
        "home": rng.choice(_home_names(home, claimed)),
        "adjective": rng.choice(phrases.ADJECTIVES),
        "area": f"{claimed.area:g}",
        "level": _level(rng, home),
        "deal": "for sale" if home.deal == "sale" else "to let",
        "street": site.street,
        "district": site.district,
        "station": site.station.name,
        "minutes": site.minutes_to_station + rng.choice((0, 0, 1)),
        "year": building.year,
        "material": building.material,
        "years": rng.randint(3, 7),
        "development": home.development.name if home.development else "",
        "pitch": home.development.pitch if home.development else "",
        "lot": home.lot,
    }


def _home_names(home: Home, claimed: Plan) -> tuple[str, ...]:
    rooms, word = claimed.rooms, NUMBER_WORDS[claimed.rooms]
    if home.category == "house":
        return (
            f"{rooms}-room house",
            "detached house",
            "family house",
            f"{word}-room house",
        )
    if rooms == 1:
        return "studio", "studio flat", "one-room flat", "studio apartment"
    return (
        f"{rooms}-room flat",
        f"{word}-room flat",
        f"{rooms}-room apartment",
        f"{word}-room apartment",
    )


def _level(rng: Random, home: Home) -> str:
    if home.floor is None:
        return "on two levels"
    ending = (
        "th"
        if 10 < home.floor < 14
        else {1: "st", 2: "nd", 3: "rd"}.get(home.floor % 10, "th")
    )
    return rng.choice(
        (
            f"{home.floor}{ending} floor",
            f"floor {home.floor} of {home.building.storeys}",
        )
    )


def _fill(templates: list[str], slots: dict[str, object]) -> str:
    sentences = (template.format_map(slots) for template in templates if template)
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
