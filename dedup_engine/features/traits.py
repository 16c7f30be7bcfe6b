"""What a column's header says about it beyond its kind.

The first model learns what a difference in each is worth.
"""

import re
from enum import StrEnum

from dedup_engine.values.headers import header_words, is_origin


class Trait(StrEnum):
    none = ""
    origin = "origin"  # says where a row came from, and nothing about what it describes
    given_name = "given name"
    birth = "birth"
    time = "time"
    email = "email"
    locality = "locality"
    barcode = "barcode"
    identifier = "identifier"
    # Tells apart things that are otherwise alike: a size, a brand, a flat, an episode.
    variant = "variant"


# Patterns for a whole folded header. The first that matches wins.
_HEADERS = {
    Trait.given_name: (
        r".*\b((first|given|fore|christian) ?names?|fname|имя|jmeno|prenom|vorname)|"
        r"first"
    ),
    Trait.birth: r".*(\bdob\b|birth ?(date|day|year)|(date|year) of birth|\bborn\b"
    r"|рождени|narozeni|naissance|geburtsd).*",
    Trait.time: (
        r"(\w+ )?(time|время|cas|heure|uhrzeit)( \w+)?|starts?( at)?|doors|departure|"
        r"начало"
    ),
    Trait.email: r".*\b(e ?mail|почта)\b.*",
    Trait.locality: (
        r".*\b(post(al)? ?code|zip( ?code)?|plz|psc|индекс|city|town|город|mesto|"
        r"ville|stadt)\b.*"
    ),
    Trait.barcode: r".*(\b(gtin|ean|upc|isbn)\d*\b|bar ?code|штрих ?код|carovy kod).*",
    Trait.identifier: (
        r".*\b(sku|mpn|asin|doi|vin|ssn|nino|imei|iban|vat|tin|ein|npi|passport|"
        r"serial|plate"
        r"|ref|reference|(tax|national|citizen|personal|company|registration|"
        r"licen[cs]e|nhs|insurance) ?(id|no|number|code)"
        r"|(model|part|article|item|order|invoice) ?(no|number|code)"
        r"|артикул|инн|огрн|снилс|паспорт|ico|dic|rodne cislo)\b.*"
    ),
    Trait.variant: (
        r"(\w+ )?(brand|make|size|colou?r|flavou?r|capacity|pack|strength|dose|dosage|"
        r"unit|flat"
        r"|apartment|apt|suite|floor|room|volume|issue|edition|version|vintage|season|"
        r"episode|format|platform"
        r"|suffix|authors?|artist|pages|gender|sex"
        r"|бренд|размер|цвет|квартира|этаж|пол|znacka|velikost|barva|marque|taille|"
        r"couleur)( (no|number|name|size|gb|mg))?"
    ),
}
_PATTERNS = {trait: re.compile(pattern) for trait, pattern in _HEADERS.items()}


def trait_of(header: str) -> Trait:
    if is_origin(header):
        return Trait.origin
    folded = header_words(header)
    return next(
        (trait for trait, pattern in _PATTERNS.items() if pattern.fullmatch(folded)),
        Trait.none,
    )
