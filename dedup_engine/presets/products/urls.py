"""One spelling for all the addresses of a page."""

import re
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode

from dedup_engine.values import parse_url

# What shops and advertising networks add, beyond the parameters that `parse_url` drops.
_VISIT_PARAMETERS = re.compile(r"(?i)[gw]braid|[dt]t?clid|srsltid|gad_\w+|_g[al]|igshid|(php|j)sess(ion)?id")
_SESSION_IN_PATH = re.compile(r"(?i);jsessionid=[^/]*")
_DEFAULT_PORT = re.compile(r":(80|443)$")
# A single-page shop names the product after "#/" or "#!", where others name a part of the page.
_ROUTE = re.compile(r"!?/(.+)|!(.+)")
_BYTES = "surrogateescape"  # escapes in a legacy encoding must stay distinct


def canonical_url(text: str) -> str:
    """An address without what leaves the page the same; "" if it is missing or unreadable.

    That is the scheme, "www.", a default port, the host's case, tracking parameters, the order of the others,
    the fragment, a trailing slash, and the choice of which characters to escape.
    """
    address, _, fragment = text.strip().partition("#")
    address, _, query = address.partition("?")
    host, slash, path = parse_url(_SESSION_IN_PATH.sub("", address)).partition("/")
    if not (host or path) or " " in host:
        return ""
    canonical = _DEFAULT_PORT.sub("", host) + slash + "/".join(map(_escaped, path.split("/")))
    parameters = [item for item in parse_qsl(query, keep_blank_values=True, errors=_BYTES) if _names_page(item[0])]
    if parameters:
        canonical += "?" + urlencode(sorted(parameters), errors=_BYTES)
    route = _ROUTE.fullmatch(fragment.rstrip("/"))
    return f"{canonical}#/{route[1] or route[2]}" if route else canonical


def _escaped(segment: str) -> str:
    return quote(unquote_to_bytes(segment), safe="!$&'()*+,;=:@")


def _names_page(parameter: str) -> bool:
    survives = "?" in parse_url(f"host?{quote(parameter, errors=_BYTES)}=1")
    return survives and not _VISIT_PARAMETERS.fullmatch(parameter)
