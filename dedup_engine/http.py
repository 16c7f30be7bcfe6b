"""Requests to addresses that strangers chose: bounded in size and time, and kept off
private networks.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

MOST_SECONDS = 20
MOST_REDIRECTS = 5
# Nothing is unpacked, so the limit on a body is also a limit on memory.
_HEADERS = {"User-Agent": "Twinsift", "Accept-Encoding": "identity"}
_NAT64 = ip_network("64:ff9b::/96")

Guard = Callable[[str], bool]


class RequestFailed(OSError):
    """The server gave an error, could not be reached, or took too long."""


class RequestRefused(RequestFailed):
    """The address or the size of the reply is not allowed."""


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet, looking through the IPv6 forms
    that wrap an IPv4 one.
    """
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        if parsed.is_site_local:
            return False
        translated = IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast and not parsed.is_reserved


def download(
    url: str,
    accept: str,
    most_bytes: int,
    allows: Guard = is_public,
    seconds: float = MOST_SECONDS,
) -> bytes:
    """The body at an address.

    `allows` is asked about each IP address before a connection to it, on every
    redirect.
    """

    async def get() -> bytes:
        async with _client(allows, seconds) as client:
            request = client.build_request("GET", url, headers={"Accept": accept})
            # Followed here, since httpx would read each redirect's body, however long.
            for _ in range(MOST_REDIRECTS + 1):
                async with aclosing(
                    await client.send(request, stream=True)
                ) as response:
                    if response.next_request is None:
                        return await _body(response, most_bytes)
                    request = response.next_request
        raise RequestFailed("too many redirects")

    return asyncio.run(get())


def post(
    url: str, json: object, allows: Guard = is_public, seconds: float = MOST_SECONDS
) -> None:
    """Send JSON under the same guard. A redirect is not followed."""

    async def send() -> None:
        async with (
            _client(allows, seconds) as client,
            client.stream("POST", url, json=json) as response,
        ):
            if not response.is_success:
                raise RequestFailed(f"the server answered {response.status_code}")

    asyncio.run(send())


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    if response.status_code != httpx.codes.OK:
        raise RequestFailed(f"the server answered {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > most_bytes:
            raise RequestRefused("the file is too large")
    return bytes(body)


@asynccontextmanager
async def _client(allows: Guard, seconds: float) -> AsyncIterator[httpx.AsyncClient]:
    """Asynchronous only for one deadline on it all: a timeout on each read lets a
    server send a byte at a time for ever.
    """
    # A proxy from the environment would resolve names out of the guard's sight.
    client = httpx.AsyncClient(
        transport=_GuardedTransport(allows),
        headers=_HEADERS,
        trust_env=False,
        timeout=httpx.Timeout(None, connect=seconds / 2),
    )
    try:
        async with asyncio.timeout(seconds), client:
            yield client
    except RequestFailed:
        raise
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        raise RequestFailed(str(error) or type(error).__name__) from error


class _GuardedTransport(httpx.AsyncHTTPTransport):
    """Resolves a name once and connects to the very address that was checked, so that a
    second answer cannot differ.
    """

    def __init__(self, allows: Guard) -> None:
        # A kept connection would be used for another host at its address, with no check
        # of the certificate.
        super().__init__(
            verify=_tls(), limits=httpx.Limits(max_keepalive_connections=0)
        )
        self._allows = allows

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, host = request.url, request.url.raw_host.decode()
        if url.scheme not in ("http", "https") or not host:
            raise RequestRefused("not an http or https address")
        if (url.port or 0) not in range(2**16):
            raise RequestFailed("there is no such port")
        found = await asyncio.get_running_loop().getaddrinfo(
            host, None, type=socket.SOCK_STREAM
        )
        addresses = [str(one[4][0]) for one in found]
        if not all(map(self._allows, addresses)):
            raise RequestRefused("the address is private")
        *others, last = (
            httpx.Request(
                request.method,
                url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host},
            )
            for address in addresses
        )
        for pinned in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return _legible(await super().handle_async_request(pinned))
        return _legible(await super().handle_async_request(last))


def _legible(response: httpx.Response) -> httpx.Response:
    """httpx decodes all headers alike, so one in Latin-1 would garble a redirect to an
    address in UTF-8.
    """
    response.headers = httpx.Headers(
        [
            (name, value)
            for name, value in response.headers.raw
            if value.isascii() or name.lower() == b"location"
        ]
    )
    return response


@cache
def _tls() -> ssl.SSLContext:
    """The system's certificates, which hold a company's own."""
    return ssl.create_default_context()
