"""Keeps a spreadsheet from running a user's text as a formula."""

import re

# Text that already has apostrophes before its formula gets one more, which makes escaping reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-+=@＝＋－＠])")
_HARMLESS = re.compile(r"'*\s*[-+](?:(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)?\s*")


def escape(cell: str) -> str:
    """Spares signed numbers and a lone dash. "+7 912 345-67-89" is escaped: a spreadsheet would try to work it out."""
    return f"'{cell}" if _would_run(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _would_run(cell) else cell


def _would_run(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _HARMLESS.fullmatch(cell)
