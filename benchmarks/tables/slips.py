"""How one value comes out when another person writes it down."""

import re
import string
from collections.abc import Callable
from datetime import date, datetime
from random import Random

from nicknames import NickNamer

Rewrite = Callable[[Random, str], str]
_NICKNAMES = NickNamer()
_SHORT = dict(
    entry.split(":")
    for entry in [
        "Street:St",
        "Avenue:Ave",
        "Road:Rd",
        "Drive:Dr",
        "Lane:Ln",
        "North:N",
        "South:S",
        "East:E",
        "West:W",
        "Apartment:Apt",
        "Limited:Ltd",
        "Company:Co.",
        "Corporation:Corp.",
        "Incorporated:Inc.",
        "International:Intl",
        "Services:Svcs",
        "Management:Mgmt",
        "Brothers:Bros",
        "Technologies:Tech",
        "Engineering:Eng.",
        "Associates:Assoc.",
        "National:Natl",
        "Department:Dept",
        "University:Univ.",
        "and:&",
        "Volume:Vol.",
        "Journal:J.",
        "Proceedings:Proc.",
        "Centre:Center",
        "Group:Grp",
        "Holdings:Hldgs",
        "Black:Blk",
        "White:Wht",
    ]
)


def typo(rng: Random, text: str, within: str = r"[^\W\d_]") -> str:
    places = [found.start() for found in re.finditer(within, text)]
    if len(places) < 4:
        return text
    at = rng.choice(places)
    other = rng.choice(
        string.digits if text[at].isdigit() else text.lower().replace(" ", "")
    )
    other = other if other.isdigit() == text[at].isdigit() else ""
    return rng.choice(
        [
            text[:at] + text[at + 1 :],
            text[:at] + other + text[at + 1 :],
            text[:at] + text[at] + text[at:],
            text[:at] + text[at + 1 : at + 2] + text[at] + text[at + 2 :],
        ]
    )


def any_typo(rng: Random, text: str) -> str:
    return typo(rng, text, r"\S")


def as_is(_rng: Random, text: str) -> str:
    return text


def shortened(rng: Random, text: str) -> str:
    return " ".join(
        _SHORT.get(word, word) if rng.random() < 0.7 else word for word in text.split()
    )


def given_name(rng: Random, text: str) -> str:
    short = sorted(_NICKNAMES.nicknames_of(text)) or [text]
    return rng.choices(
        [
            text,
            rng.choice(short).title(),
            text[0] + ".",
            f"{text} {rng.choice('ABJMR')}.",
        ],
        [6, 2, 1, 1],
    )[0]


def full_name(rng: Random, text: str) -> str:
    first, _, rest = text.partition(" ")
    first = given_name(rng, first)
    return rng.choices(
        [
            f"{first} {rest}",
            f"{rest}, {first}",
            f"{rng.choice(['Dr', 'Mx'])} {first} {rest}",
        ],
        [6, 2, 1],
    )[0]


def firm(rng: Random, text: str) -> str:
    *name, form = text.split()
    initials = "".join(word[0] for word in name if word != "and")
    forms = [
        shortened(rng, text),
        " ".join(name),
        f"The {text}",
        f"{initials} {form}" if len(initials) > 2 else text,
    ]
    return rng.choices(
        [*forms, " ".join(rng.sample(name, len(name)))], [5, 2, 1, 2, 1]
    )[0]


def address(rng: Random, text: str) -> str:
    parts = shortened(rng, text).split(", ")
    return rng.choice([", ", " "]).join(parts[::-1] if rng.random() < 0.2 else parts)


def title(rng: Random, text: str) -> str:
    """Words are moved, and some that say nothing are added."""
    words = shortened(rng, text).split()
    if rng.random() < 0.3 and len(words) > 3:
        cut = rng.randrange(1, 3)
        words = words[cut:] + words[:cut]
    if rng.random() < 0.3:
        words.insert(
            rng.choice([0, len(words)]),
            rng.choice(["New", "The", "Original", "(boxed)", "in stock", "Official"]),
        )
    return re.sub(
        r"(?<=\d) (?=[A-Za-z]{1,2}\b)|(?<=[A-Z])-(?=\d)",
        rng.choice(["", " "]),
        " ".join(words),
    )


def work(rng: Random, text: str) -> str:
    return rng.choices(
        [shortened(rng, text), text.partition(":")[0], f"The {text}", f"{text}."],
        [4, 2, 1, 2],
    )[0]


def prose(rng: Random, text: str) -> str:
    sentences = text.split(". ")
    return ". ".join(rng.sample(sentences, max(len(sentences) - rng.randint(0, 2), 1)))


def day(rng: Random, text: str) -> str:
    return date.fromisoformat(text).strftime(
        rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"])
    )


def clock(rng: Random, text: str) -> str:
    return datetime.strptime(text, "%H:%M").strftime(rng.choice(["%H:%M", "%I:%M %p"]))


def phone(rng: Random, text: str) -> str:
    return rng.choice([text, "+44 " + text[1:], f"({text[:4]}) {text[4:7]}-{text[7:]}"])


def price(rng: Random, text: str) -> str:
    return f"{float(text) * rng.choice([1, rng.gauss(1, 0.03), rng.gauss(1, 0.1)]):.2f}"


def pin(rng: Random, text: str) -> str:
    if rng.random() < 0.03:
        return f"{float(text) + rng.gauss(0, 0.3):.5f}"
    return f"{float(text) + rng.gauss(0, rng.choice([0.00003, 0.0003, 0.002])):.5f}"


def link(rng: Random, text: str) -> str:
    return rng.choice(
        [
            text + "?utm_source=mail",
            text.replace("/p/", "/sale/p/"),
            text.replace("shop", "mart") + "7",
        ]
    )
