"""Bytes to text."""

import io
from itertools import filterfalse, islice

import chardetng_py
import webencodings

from catalog.errors import Refusal
from catalog.files.sheet import excerpt
from catalog.files.wording import _

LINES_EXAMINED = 2000


def decode(raw: bytes, encoding: str | None, notes: list[str]) -> str:
    """With no encoding, as a browser would: by a byte order mark, or else a guess."""
    try:
        text = raw.decode(encoding) if encoding else _as_a_browser(raw, notes)
    except UnicodeDecodeError as error:
        message = _(
            "Line %(line)s is not valid %(encoding)s text. Correct it, or choose the "
            "encoding."
        )
        line = raw.count(b"\n", 0, error.start) + 1
        raise Refusal(
            message % {"line": line, "encoding": encoding or error.encoding}, "encoding"
        ) from error
    except (LookupError, ValueError) as error:
        message = _("%(name)s is not a known text encoding, as utf-8 and cp1252 are.")
        raise Refusal(
            message % {"name": excerpt(encoding or "")}, "encoding"
        ) from error
    if flaw := find_flaw(text):
        message = _("Line %(line)s holds %(flaw)s. Remove it, or choose the encoding.")
        line = text.count("\n", 0, flaw[0]) + 1
        raise Refusal(message % {"line": line, "flaw": flaw[1]}, "encoding")
    return text.removeprefix("\ufeff")


def _as_a_browser(raw: bytes, notes: list[str]) -> str:
    telling = islice(filterfalse(bytes.isascii, io.BytesIO(raw)), LINES_EXAMINED)
    guess = chardetng_py.detect(b"".join(telling), allow_utf8=True)
    text, used = webencodings.decode(raw, guess, errors="strict")
    if not used.name.startswith("utf"):
        notes.append(
            _("The encoding was guessed as %(name)s. If letters look wrong, choose it.")
            % {"name": used.name}
        )
    return str(text)


def find_flaw(text: str) -> tuple[int, str] | None:
    """The position and name of a character that a database cannot store."""
    if "\0" in text:
        return text.index("\0"), _("a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start, _("half of a character (a lone surrogate)")
    return None


def check_row(number: int, cells: list[str]) -> list[str]:
    if flaw := find_flaw("".join(cells)):
        raise Refusal(
            _("Row %(row)s holds %(flaw)s. Remove it.")
            % {"row": number, "flaw": flaw[1]}
        )
    return cells
