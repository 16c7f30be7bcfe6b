"""SKUs and GTINs, made comparable."""

import re

from dedup_engine.normalise import fold, is_missing

# A spreadsheet rounds a long number to "4.60123E+12", which a whole range of products then shares.
_ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+")
# "+" stays: it makes another model. So does a point between digits: "1.5" is not "15".
_SEPARATORS = re.compile(r"[^\w+.]|_|(?<!\d)\.|\.(?!\d)")
_PLACEHOLDERS = frozenset({"tbd", "tba", "nosku", "default", "doesnotapply", "notapplicable", "нет"})
_GTIN_DIGITS = range(8, 15)


def normalise_sku(cell: str) -> str:
    """A code without case and separators; "" for a placeholder. One that is a valid GTIN is read as such."""
    text = fold(cell).strip()
    if is_missing(text) or _ROUNDED.fullmatch(text):
        return ""
    code = _SEPARATORS.sub("", text)
    if not code.strip("0") or code in _PLACEHOLDERS:
        return ""
    return normalise_gtin(code) if len(code) > 10 and _is_gtin(code) else code


def normalise_gtin(cell: str) -> str:
    """Fourteen digits, so that the UPC, EAN and GTIN-14 of one product are equal; "" for anything else.

    A wrong check digit is let pass, since shops print their own barcodes.
    """
    digits = re.sub(r"[\s'-]|\.0$", "", cell.strip())
    if not (digits.isascii() and digits.isdigit() and len(digits) in _GTIN_DIGITS) or len(set(digits)) == 1:
        return ""
    return digits.zfill(14)


def _is_gtin(code: str) -> bool:
    digits = normalise_gtin(code)
    return bool(digits) and sum(int(digit) * (1 if at % 2 else 3) for at, digit in enumerate(digits)) % 10 == 0
