"""Bytes to text."""

import re

import chardet

from catalog.errors import Refusal
from catalog.files.sheet import excerpt

ENCODING_HINT = "give --encoding (such as utf-8, utf-16, cp1252 or cp1251)"
_ASCII = bytes(range(128)).decode()


def decode(raw: bytes, encoding: str | None, notes: list[str]) -> str:
    chosen = encoding or _detect(raw)
    try:
        text = raw.decode(chosen).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Refusal(f"Line {line} is not valid {chosen} text. Correct it, or {ENCODING_HINT}.") from error
    except (LookupError, ValueError) as error:
        raise Refusal(f"{excerpt(chosen)} is not a known text encoding: {ENCODING_HINT}.") from error
    if flaw := find_flaw(text):
        position, cause = flaw
        line = text.count("\n", 0, position) + 1
        raise Refusal(f"Line {line} holds {cause}. Remove it, or {ENCODING_HINT}.")
    if not encoding and not chosen.lower().startswith("utf") and not text.isascii():
        word = excerpt(_first_foreign_word(text))
        notes.append(f"The encoding was guessed as {chosen}. If {word} looks wrong, {ENCODING_HINT}.")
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
    found = chardet.detect(raw, max_bytes=len(raw), prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    if found["encoding"]:
        return found["encoding"]
    if found["mime_type"] != "application/octet-stream":
        cause = f"it looks like {found['mime_type']}"
    elif control := re.search(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", raw):
        line = raw.count(b"\n", 0, control.start()) + 1
        cause = f"line {line} holds a {'NUL' if control[0] == bytes(1) else 'control'} character"
    else:
        cause = "it looks binary"
    raise Refusal(f"The file is not plain text: {cause}. Save it as CSV or XLSX or, if it is text, {ENCODING_HINT}.")


def _first_foreign_word(text: str) -> str:
    position = len(text) - len(text.lstrip(_ASCII))
    nearby = text[max(0, position - 20) : position + 20]
    return next(word for word in re.split(r'[ \t\r\n,;|"]', nearby) if not word.isascii())
