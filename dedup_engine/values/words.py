"""Text as the words that are compared.

Short marks survive: a flat's letter, "Jr", "+" and "#".
"""

import html
import re
from functools import lru_cache

from anyascii import anyascii

from dedup_engine.values.sizes import in_base_units
from dedup_engine.values.text import EMOJI, VOWEL_SIGNS, fold, is_missing

# Greek and Cyrillic, which have usual Latin spellings.
_ALPHABETS = re.compile("[\u0370-\u03ff\u0400-\u052f]+")
_DIGIT = re.compile(r"\d")
_DOTTED = re.compile(r"\b(?:[^\W\d]\.){2,}")
_IDLE = re.compile(r"['’`´](?=\w)|(?<=\d)(?:(?:st|nd|rd|th)\b|,(?=\d{3}(?!\d)))")
_WORD = re.compile(
    rf"\d+(?:[.,]\d\d?(?![\d.,]*\d))?|(?:[^\W\d_]|[{VOWEL_SIGNS}])+|&|"
    r"(?<=[\w+])\+(?!\d)|(?<=[a-z])#(?!\w)"
)
_ASCII_WORD = re.compile(
    r"[a-z]+|\d+(?:[.,]\d\d?(?![\d.,]*\d))?|&|(?<=[\w+])\+(?!\d)|(?<=[a-z])#(?!\w)"
)
_INNER_MARKS = re.compile(r"(?<=\w)[-./](?=\w)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_CODE = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{4,}")
_SPELLINGS = {
    "&": "and",
    "+": "plus",
    "#": "sharp",
    "junior": "jr",
    "senior": "sr",
    "ii": "2",
    "iii": "3",
    "iv": "4",
}
_SHORT_FORMS = (
    "north n, south s, east e, west w, northeast ne, northwest nw, southeast se, "
    "southwest sw, street st, saint st, avenue ave, av ave, road rd, drive dr, lane "
    "ln, boulevard blvd, place pl, square sq, court ct, apartment apt, flat apt, unit "
    "apt, suite apt, ste apt, ulitsa ul, ulice ul, strasse str, dom d, kvartira kv"
)
_IN_ADDRESSES = _SPELLINGS | dict(entry.split() for entry in _SHORT_FORMS.split(", "))


def in_latin(folded: str) -> str:
    if folded.isascii():
        return folded
    return _ALPHABETS.sub(
        lambda found: anyascii(found[0]).lower().replace("'", ""), folded
    )


def comparable(cell: str, is_address: bool = False) -> str:
    """Words with single spaces between them; "" for a missing value.

    Letters and digits are separate words.
    """
    if is_missing(cell):
        return ""
    text = fold(html.unescape(cell))
    if not is_address and _DIGIT.search(text):
        text = in_base_units(text)
    text = in_latin(text)
    text = _IDLE.sub(
        "",
        _DOTTED.sub(lambda found: found[0].replace(".", "") + " ", text)
        if "." in text
        else text,
    )
    spellings = _IN_ADDRESSES if is_address else _SPELLINGS
    found = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    return " ".join(
        [_number(w) if w[0].isdigit() else spellings.get(w, w) for w in found]
        or EMOJI.findall(cell)
    )


@lru_cache(maxsize=50_000)
def _number(digits: str) -> str:
    """Without the zeros that change nothing."""
    whole, _, fraction = digits.replace(",", ".").partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".rstrip(".")


def model_codes(cell: str) -> str:
    """Codes, read across the marks inside them: "KX-TS600" is "kxts600".

    A size or a year is too short.
    """
    found = (
        _CODE.findall(_INNER_MARKS.sub("", fold(cell))) if _DIGIT.search(cell) else ()
    )
    return " ".join([code for code in found if len(code) > 4 or not code.isdigit()])


def squashed(cell: str) -> str:
    """Only the letters and digits, in which to look for a code."""
    return _NOT_ALPHANUMERIC.sub("", fold(cell))
