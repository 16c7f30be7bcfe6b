"""One spelling for all the addresses of a page."""

import re
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode, urlsplit

from dedup_engine.values.text import is_missing

# What shops and advertising networks add to say where a visit came from.
_TRACKING = re.compile(
    r"(?i)utm_.*|(g|y|fb|d|t|tt|ms)cl(k)?id|_openstat|mc_[ce]id|[gw]braid|srsltid|"
    r"gad_\w+|_g[al]|igshid"
    r"|(php|j)sess(ion)?id|p[df]_rd_\w+"
)
_ITEM_CODE = re.compile(r"(?<![^\W_])(?=[^\W_]*\d)[^\W_]{5,}")
_SESSION_IN_PATH = re.compile(r"(?i);jsessionid=[^/]*")
_DEFAULT_PORT = re.compile(r":(80|443)$")
# A single-page shop names the product after "#/" or "#!", where others name a part of
# the page.
_ROUTE = re.compile(r"!?/(.+)|!(.+)")
_BYTES = "surrogateescape"  # escapes in a legacy encoding must stay distinct


def canonical_url(text: str) -> str:
    """An address without what leaves the page the same; "" if it is missing or
    unreadable.

    That is the scheme, "www.", a default port, the host's case, tracking parameters,
    the order of the others, the fragment, a trailing slash, and the choice of which
    characters to escape.
    """
    address, _, fragment = text.strip().partition("#")
    address, _, query = address.partition("?")
    try:
        parts = urlsplit(
            _SESSION_IN_PATH.sub("", address if "//" in address else f"//{address}")
        )
    except ValueError:
        return ""
    host, path = parts.netloc.lower().removeprefix("www."), parts.path.rstrip("/")
    if is_missing(address) or not (host or path) or " " in host:
        return ""
    canonical = _DEFAULT_PORT.sub("", host) + "/".join(map(_escaped, path.split("/")))
    given = parse_qsl(query, keep_blank_values=True, errors=_BYTES)
    if parameters := [item for item in given if not _TRACKING.fullmatch(item[0])]:
        canonical += "?" + urlencode(sorted(parameters), errors=_BYTES)
    route = _ROUTE.fullmatch(fragment.rstrip("/"))
    return f"{canonical}#/{route[1] or route[2]}" if route else canonical


def _escaped(segment: str) -> str:
    return quote(unquote_to_bytes(segment), safe="!$&'()*+,;=:@")


def host_of(canonical: str) -> str:
    return re.split("[/?#]", canonical, maxsplit=1)[0].removeprefix("m.")


def item_codes(canonical: str) -> list[str]:
    """The codes in a page's path, one of which a shop keeps however it dresses the
    link.
    """
    return [
        f"{host_of(canonical)} {code}"
        for code in _ITEM_CODE.findall(canonical.partition("/")[2].partition("?")[0])
    ]
