"""Bytes to text."""

import chardet

from catalog.errors import Refusal
from catalog.files.sheet import excerpt

ENCODING_HINT = "give --encoding (such as utf-8, utf-16, cp1252 or cp1251)"


def decode(raw: bytes, encoding: str | None, notes: list[str]) -> str:
    chosen = encoding or _detect(raw)
    try:
        text = raw.decode(chosen).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Refusal(
            f"Line {line} is not valid {chosen} text. Correct it, or {ENCODING_HINT}."
        ) from error
    except (LookupError, ValueError) as error:
        raise Refusal(
            f"{excerpt(chosen)} is not a known text encoding: {ENCODING_HINT}."
        ) from error
    if flaw := find_flaw(text):
        position, cause = flaw
        line = text.count("\n", 0, position) + 1
        raise Refusal(f"Line {line} holds {cause}. Remove it, or {ENCODING_HINT}.")
    if not encoding and not chosen.lower().startswith("utf") and not text.isascii():
        notes.append(
            f"The encoding was guessed as {chosen}. If letters look wrong, "
            f"{ENCODING_HINT}."
        )
    return text


def find_flaw(text: str) -> tuple[int, str] | None:
    """The position and name of a character that a database cannot store."""
    if "\0" in text:
        return text.index("\0"), "a NUL character"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start, "half of a character (a lone surrogate)"
    return None


def _detect(raw: bytes) -> str:
    found = chardet.detect(
        raw,
        max_bytes=len(raw),
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
    )
    return found["encoding"] or "utf-8"
