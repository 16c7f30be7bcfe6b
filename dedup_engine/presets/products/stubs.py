"""Pages that a site returned in place of the product, when it throttled the crawler or failed."""

import re

import numpy as np

from dedup_engine.arrays import Bools
from dedup_engine.fields import parse_each
from dedup_engine.hashing import number_values
from dedup_engine.presets.products.offers import Offers, combine

REFETCH = "refetch"  # the flag that a stub gets
LONGEST_STUB = 400
# One short page at this many addresses is a stub whatever it says; in the words of an error, at far fewer.
LEAST_ADDRESSES, LEAST_ADDRESSES_FOR_ERROR = 10, 3
_ERROR_TITLE = re.compile(
    r"^(error |http )?([45]\d\d )?(error )?(too many requests|rate limit(ed| exceeded)|access denied|forbidden"
    r"|service (temporarily )?unavailable|bad gateway|gateway time ?out|internal server error|(page )?not found"
    r"|just a moment|attention required|are you a (robot|human)|robot check|captcha"
    r"|слишком много запросов|доступ (ограничен|запрещен)|вы не робот|prilis mnoho pozadavku|pristup odepren)\b"
)
_REQUEST_ID = re.compile(r"\w*\d\w*")


def stub_records(offers: Offers) -> Bools:
    texts = list(zip(offers.title_texts, offers.description_texts, strict=True))
    short = np.array([len(title) + len(description) <= LONGEST_STUB for title, description in texts], dtype=bool)
    # A stub may quote the time or a request's id.
    pages = number_values([f"{title}|{_REQUEST_ID.sub('', text[:LONGEST_STUB])}" for title, text in texts])
    pages = combine(pages, offers.sources)
    bare = short & ~offers.sized & (offers.prices < 0) & (np.max(offers.codes, axis=0) < 0) & bool(offers.columns.title)
    census = offers.census / "stubs"
    repeated = bare & ((census / "bare").variety(pages, np.where(bare, offers.addresses, -1)) >= LEAST_ADDRESSES)
    # A crawler may have taken the price and the code from the section's page, so a repeated error needs no more.
    error = short & np.array(parse_each(lambda title: bool(_ERROR_TITLE.match(title)), offers.title_texts), dtype=bool)
    error &= bare | ((census / "any").variety(pages, offers.addresses) >= LEAST_ADDRESSES_FOR_ERROR)
    return repeated | error
