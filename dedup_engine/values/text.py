"""Text made comparable, in any script."""

import html
import re
import unicodedata

MISSING = frozenset(
    {
        "n/a",
        "n.a.",
        "na",
        "#n/a",
        "<na>",
        "null",
        "none",
        "nil",
        "nan",
        "undefined",
        "unknown",
        "\\n",
    }
    | {
        "[unknown]",
        "not available",
        "н/д",
        "нет данных",
        "не указано",
        "неизвестно",
        "neuvedeno",
    }
)
# Accents, and the optional vowel points of Hebrew and Arabic. Marks that spell (Indic
# vowels, kana voicing) stay.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u00ad\u200b-\u200f\ufeff]"
)
_PLAIN_LETTERS = dict(
    zip("łøđðıæœþ", ["l", "o", "d", "d", "i", "ae", "oe", "th"], strict=True)
)
_STROKED = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(256))
# `\w` leaves out the vowel signs of Indic and South-East Asian scripts.
VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0eff\u1000-\u109f\u1780-\u17d3"
_WORD = re.compile(rf"[\w{VOWEL_SIGNS}]+")
EMOJI = re.compile(
    "[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff]"
)
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_ALPHANUMERIC = re.compile(r"[^\W_]")


def fold(text: str) -> str:
    """Text without case and accents."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFKD", text).casefold()
    if bare.isascii() or (bare := _ACCENTS.sub("", bare)).isascii():
        return bare
    bare = unicodedata.normalize("NFC", bare)
    return _STROKED.sub(lambda found: _PLAIN_LETTERS[found[0]], bare)


def is_missing(text: str) -> bool:
    """Whether a cell says nothing: it has no letter, digit or emoji, or is a
    placeholder such as "N/A".
    """
    return (
        not (_ALPHANUMERIC.search(text) or EMOJI.search(text))
        or text.strip().lower() in MISSING
    )


def plain(text: str) -> str:
    """Folded words with single spaces between them; "" for a missing value."""
    if is_missing(text):
        return ""
    folded = fold(html.unescape(text))
    found = (
        folded.encode().translate(_ASCII_WORDS).decode().split()
        if folded.isascii()
        else _WORD.findall(folded.replace("_", " "))
    )
    return " ".join(found or EMOJI.findall(text))


def words(plain_text: str) -> list[str]:
    """The words of plain text.

    In scripts written without spaces, each two adjacent characters are a word.
    """
    if plain_text.isascii():
        return plain_text.split()
    found: list[str] = []
    for number, run in enumerate(_UNSPACED_RUN.split(plain_text)):
        found += (
            [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
            if number % 2
            else run.split()
        )
    return found


def parse_list(text: str) -> list[str]:
    """The items of a JSON-like or delimited list."""
    items = (
        item.strip(" \t\"'[]{}") for item in re.split(r"[,;|\n]|\s+(?=https?://)", text)
    )
    return [] if is_missing(text) else [item for item in items if not is_missing(item)]
