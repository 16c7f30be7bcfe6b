"""Cells read as phone numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import phonenumbers

LEAST_DIGITS = 5
_BETWEEN = re.compile(r"[,;|\n]|(?<=\d{7})\s*[/ ]\s*(?=\+?\d{7})")
_EXTENSION = re.compile(r"(?i)(?<=\d)\W*(?:x|ext|доб)\W*\d{1,5}\s*$")
_ABROAD = re.compile(r"\W*?(?:\+|00)(?=\W*[1-9])")
# Countries that dial something other than 0 before a national number, for a column that
# names no country.
_OTHER_TRUNKS = ("US", "RU")


class Phone(NamedTuple):
    country: int  # 0 where it is not written
    number: str  # the whole national number, with its area code


def read_phones(text: str, region: str = "") -> list[Phone]:
    """`region` is the country whose dialling rules apply to a number without a country
    code.
    """
    found = (
        _read(_EXTENSION.sub("", part).strip().removesuffix(".0"), region)
        for part in _BETWEEN.split(text)
    )
    return [
        phone
        for phone in found
        if len(phone.number) >= LEAST_DIGITS and len(set(phone.number)) > 1
    ]


def parse_phones(text: str, region: str = "") -> list[str]:
    """Each national number, which is the same with or without a country code."""
    return [phone.number for phone in read_phones(text, region)]


def usual_region(cells: Sequence[str]) -> str:
    """The country that most of these numbers name, if any does."""
    named = Counter(
        phone.country for cell in cells for phone in read_phones(cell) if phone.country
    )
    return (
        phonenumbers.region_code_for_country_code(
            max(sorted(named), key=named.__getitem__)
        )
        if named
        else ""
    )


def _read(text: str, region: str) -> Phone:
    digits = re.sub(r"\D", "", text)
    if abroad := _ABROAD.match(text):
        if number := _parsed("+" + text[abroad.end() :], None):
            return Phone(number.country_code or 0, str(number.national_number))
    elif len(digits) > 10:
        # Long enough to hold a trunk prefix, or a country code without its plus.
        for guess in (
            () if digits.startswith("0") else filter(None, (region, *_OTHER_TRUNKS))
        ):
            if (number := _parsed(digits, guess)) and len(
                str(number.national_number)
            ) < len(digits):
                return Phone(0, str(number.national_number))
    return Phone(0, digits.lstrip("0"))


def _parsed(text: str, region: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
