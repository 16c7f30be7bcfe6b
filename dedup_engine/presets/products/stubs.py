"""Pages that a site returned in place of the product, when it throttled the crawler or
failed.
"""

import re

import numpy as np

from dedup_engine.arrays import Bools
from dedup_engine.features.fields import parse_each
from dedup_engine.presets.products.offers import Offers, combine, count_kinds
from dedup_engine.statistics.hashing import number_values

REFETCH = "refetch"  # the flag that a stub gets
LONGEST_STUB = 400
# One short page with no price, size or code at this many differently named addresses is
# a stub whatever it says; in the words of an error, at fewer. A product that is listed
# in several sections keeps its name in each.
LEAST_ADDRESSES, LEAST_ADDRESSES_FOR_ERROR = 4, 3
FEW_WORDS = 8
_ERROR_TITLE = re.compile(
    r"^(error |http )?([45]\d\d )?(error )?(too many requests|rate limit(ed|"
    r" exceeded)|access denied|forbidden"
    r"|service (temporarily )?unavailable|bad gateway|gateway time ?out|"
    r"internal server error|(page )?not found"
    r"|just a moment|attention required|are you a (robot|human)|robot check|captcha"
    r"|слишком много запросов|доступ (ограничен|запрещен)|вы не робот|"
    r"prilis mnoho pozadavku|pristup odepren)\b"
)
_REQUEST_ID = re.compile(r"\w*\d\w*")


class Stubs:
    def __init__(self, offers: Offers) -> None:
        texts = list(zip(offers.title_texts, offers.description_texts, strict=True))
        short = np.array(
            [0 < len(title) + len(text) <= LONGEST_STUB for title, text in texts],
            dtype=bool,
        )
        self._bare = (
            ~offers.sized & (offers.prices < 0) & (np.max(offers.codes, axis=0) < 0)
        )
        self._error = np.array(
            parse_each(lambda t: bool(_ERROR_TITLE.match(t)), offers.title_texts),
            dtype=bool,
        )
        # A film may be called "Access Denied", but it then has a description.
        self._only_error = np.array(
            [
                bool(_ERROR_TITLE.fullmatch(title)) and len(text.split()) <= FEW_WORDS
                for title, text in texts
            ],
            dtype=bool,
        )
        # A stub may quote the time or a request's id.
        pages = number_values(
            [
                f"{title}|{_REQUEST_ID.sub('', text[:LONGEST_STUB])}"
                for title, text in texts
            ]
        )
        suspect = short & (self._bare | self._error) & bool(offers.columns.title)
        # Of those that may be stubs.
        self.pages = np.where(suspect, combine(pages, offers.sources), -1)
        self._names = offers.page_names

    def among_these(self) -> Bools:
        """Addresses are counted among the offers at hand, so that those which arrived
        after a run count too.
        """
        addresses = count_kinds(self.pages, self._names)
        # A crawler may have taken the price and the code from the section's page, so a
        # repeated error needs no more.
        repeated = addresses >= np.where(
            self._error, LEAST_ADDRESSES_FOR_ERROR, LEAST_ADDRESSES
        )
        return (self.pages >= 0) & (repeated | self._only_error & self._bare)
