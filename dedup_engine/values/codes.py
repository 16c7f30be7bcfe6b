"""SKUs, barcodes and other codes, made comparable."""

import re

from stdnum import ean, isbn

from dedup_engine.values.text import fold, is_missing

# A spreadsheet rounds a long number to "4.60123E+12", which a whole range of products
# then shares.
_ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+")
# "+" and "#" stay: they make another model. So does a point between digits: "1.5" is
# not "15".
_SEPARATORS = re.compile(r"[^\w+#.]|_|(?<!\d)\.|\.(?!\d)|^#")
_DIGIT_BREAK = re.compile(r"(?<=\d)[^\w+#.]+(?=\d)")
_PLACEHOLDERS = frozenset(
    {"tbd", "tba", "nosku", "default", "doesnotapply", "notapplicable", "нет"}
)
_GTIN_DIGITS = range(8, 15)
# GS1 leaves these prefixes to each shop, for what it weighs or packs itself.
_IN_STORE = re.compile(r"0(?:2|0[24])\d+|0{6}2\d{7}")


def normalise_sku(cell: str) -> str:
    """A code without case and separators; "" for a placeholder.

    One that is a valid GTIN is read as such.
    """
    text = fold(cell).strip()
    if is_missing(text) or _ROUNDED.fullmatch(text):
        return ""
    code = _SEPARATORS.sub("", text)
    if not code.strip("0") or code in _PLACEHOLDERS:
        return ""
    return normalise_gtin(code) if len(code) > 10 and is_gtin(code) else code


def digit_groups(cell: str) -> str:
    """Where a code's digits are cut into groups, which tells AB-1-23 from AB-12-3; ""
    if nowhere.

    Only a code with letters has any: people group the digits of a plain number as they
    like.
    """
    parts = _DIGIT_BREAK.split(fold(cell).strip())
    if len(parts) == 1 or not any(map(str.isalpha, cell.rstrip("xX"))):
        return ""
    return " ".join(str(len(_SEPARATORS.sub("", part))) for part in parts)


def normalise_gtin(cell: str) -> str:
    """Fourteen digits, so that the UPC, EAN, ISBN-10 and GTIN-14 of one product are
    equal; "" for anything else.

    A wrong check digit is let pass, since shops print their own barcodes.
    """
    digits = re.sub(r"(?i)^isbn(?:-1[03])?:?|[\s'-]|\.0$", "", cell.strip())
    if len(digits) == 10 and isbn.is_valid(digits):
        digits = isbn.to_isbn13(digits)
    if (
        not (digits.isascii() and digits.isdigit() and len(digits) in _GTIN_DIGITS)
        or len(set(digits)) == 1
    ):
        return ""
    return digits.zfill(14)


def is_gtin(cell: str) -> bool:
    digits = normalise_gtin(cell)
    return bool(digits) and ean.is_valid(digits)


def is_in_store(gtin: str) -> bool:
    """Whether a normalised barcode means something only in the shop that printed it."""
    return bool(_IN_STORE.fullmatch(gtin))
