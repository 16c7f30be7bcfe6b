"""The words of a place's name, and those that say nothing of which place it is."""

import re
from collections.abc import Mapping
from typing import Any

from dedup_engine.values.text import plain, words
from dedup_engine.values.words import in_latin

# Words that tell sister hotels apart ("annex", "suites", "apartments", "beach") are
# left out on purpose.
DEFAULT_STOP_WORDS = (
    *(
        "hotel",
        "hotels",
        "resort",
        "resorts",
        "spa",
        "motel",
        "guesthouse",
        "boutique",
        "ex",
    ),
    *("the", "and", "at", "by", "of", "in", "on"),
    *(
        "de",
        "del",
        "della",
        "di",
        "du",
        "des",
        "el",
        "la",
        "le",
        "les",
        "und",
        "am",
        "zum",
        "zur",
    ),
    *("otel", "hoteles", "albergo", "gasthof", "pension", "penzion"),
    *("отель", "гостиница", "спа", "и", "на"),
)


LONGEST_NAME = 200
_APOSTROPHE = re.compile(r"(?<=\w)['’`´](?=s\b)", re.IGNORECASE)
_FORMER_NAME = re.compile(
    r"[(\[,]\s*(?:ex|formerly|former|бывш|экс|dříve)\b[.:\s-]*([^)\]]+)[)\]]?",
    re.IGNORECASE,
)
_QUALIFIER = re.compile(r"[(（\[,，].*")


def qualifier(name: str) -> str:
    """What follows a bracket or a comma, which is mostly a branch, a district or a
    region.
    """
    found = _QUALIFIER.search(name, 1)
    return found[0] if found else ""


def split_former_name(name: str) -> tuple[str, str]:
    """The two names in "Coral Bay (ex. Sunrise)"; the second is "" for most."""
    found = _FORMER_NAME.search(name)
    return (name.replace(found[0], " "), found[1]) if found else (name, "")


class Wording:
    """Reads names under a dataset's stop words and the words that it has learnt to be
    alike.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        chosen = options.get("stop_words")
        entries = DEFAULT_STOP_WORDS if chosen is None else chosen
        self._stop_words = {
            word for entry in entries for word in in_latin(plain(entry)).split()
        }
        self._synonyms: Mapping[str, str] = (options.get("aliases") or {}).get(
            "words", {}
        )

    def words(self, name: str) -> list[str]:
        """In the order written. A name made of stop words alone keeps them."""
        written = words(in_latin(plain(_APOSTROPHE.sub("", name[:LONGEST_NAME]))))
        telling = [word for word in written if word not in self._stop_words] or written
        return [self._synonyms.get(word, word) for word in telling]

    def key(self, name: str) -> str:
        """Equal for names that differ only in case, accents, order and stop words."""
        return " ".join(sorted(set(self.words(name))))
