"""Downloads of addresses that strangers chose: bounded in size and time, and kept off private networks."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, urljoin, urlsplit

from dedup_engine.enrich.photos.problems import MOST_BYTES, PhotoError, Problem

MOST_SECONDS = 20
MOST_REDIRECTS = 5
_REDIRECTS = {301, 302, 303, 307, 308}
_PORTS = {"http": 80, "https": 443}
_HEADERS = {"User-Agent": "Twinsift", "Accept": "image/jpeg, image/png, image/webp, image/*;q=0.5"}
_JSON_HEADERS = {"User-Agent": "Twinsift", "Content-Type": "application/json"}
_NAT64 = ip_network("64:ff9b::/96")

Guard = Callable[[str], bool]


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet, looking through the IPv6 forms that wrap an IPv4 one."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        if parsed.is_site_local:
            return False
        translated = IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast and not parsed.is_reserved


def download(url: str, allows: Guard = is_public, most_bytes: int = MOST_BYTES, seconds: float = MOST_SECONDS) -> bytes:
    """The body at an address. `allows` is asked about each IP address before a connection to it, on every redirect."""
    deadline = time.monotonic() + seconds
    try:
        for _ in range(MOST_REDIRECTS + 1):
            with _get(url, allows, deadline) as response:
                if response.status not in _REDIRECTS:
                    return _body(response, most_bytes, deadline)
                url = urljoin(url, response.headers.get("Location", ""))
    except (OSError, HTTPException, ValueError) as error:
        raise PhotoError(Problem.missing, str(error) or type(error).__name__) from error
    raise PhotoError(Problem.missing, "too many redirects")


def post(url: str, json: bytes, allows: Guard = is_public, seconds: float = MOST_SECONDS) -> None:
    """Send JSON under the same guard. A redirect is not followed."""
    try:
        with _get(url, allows, time.monotonic() + seconds, json) as response:
            if not 200 <= response.status < 300:
                raise PhotoError(Problem.missing, f"the server answered {response.status}")
    except (OSError, HTTPException, ValueError) as error:
        raise PhotoError(Problem.missing, str(error) or type(error).__name__) from error


def _body(response: HTTPResponse, most_bytes: int, deadline: float) -> bytes:
    if response.status != 200:
        raise PhotoError(Problem.missing, f"the server answered {response.status}")
    if (response.length or 0) > most_bytes or len(body := response.read(most_bytes + 1)) > most_bytes:
        raise PhotoError(Problem.refused, "the file is too large")
    if response.length or time.monotonic() >= deadline:
        raise PhotoError(Problem.missing, "the download did not finish")
    return body


@contextmanager
def _get(url: str, allows: Guard, deadline: float, json: bytes | None = None) -> Iterator[HTTPResponse]:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise PhotoError(Problem.refused, "not an http or https address")
    port = parts.port or _PORTS[parts.scheme]
    with ExitStack() as stack:
        link = stack.enter_context(_connect(parts.hostname, port, allows, deadline))
        stack.enter_context(_cut_off(link, deadline))
        if parts.scheme == "https":
            link = stack.enter_context(_tls().wrap_socket(link, server_hostname=parts.hostname))
        connection = stack.enter_context(closing(HTTPConnection(parts.hostname, port)))
        connection.sock, connection.default_port = link, _PORTS[parts.scheme]
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        method, headers = ("GET", _HEADERS) if json is None else ("POST", _JSON_HEADERS)
        connection.request(method, quote(target, safe="%/?&=:;,+@!$'()*~[]"), json, headers)
        yield stack.enter_context(connection.getresponse())


def _connect(host: str, port: int, allows: Guard, deadline: float) -> socket.socket:
    """Resolves once and connects to the very address that was checked, so that a second answer cannot differ."""
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not all(map(allows, addresses)):
        raise PhotoError(Problem.refused, "the address is private")
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), _time_left(deadline) / 2)
    return socket.create_connection((addresses[-1], port), _time_left(deadline))


@contextmanager
def _cut_off(link: socket.socket, deadline: float) -> Iterator[None]:
    """Ends the connection at the deadline: a timeout alone lets a server send a byte at a time for ever."""
    # A duplicate, because TLS takes the original over.
    with link.dup() as handle:

        def end() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_time_left(deadline), end)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _time_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
