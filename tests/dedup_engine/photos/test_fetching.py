"""Every connection here goes to a server that the test starts on loopback."""

import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import trustme

from dedup_engine import http
from dedup_engine.http import RequestFailed, RequestRefused, download, is_public
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.store import PhotoStore
from tests.dedup_engine.photos.pictures import SETTINGS, jpeg, table_of

PHOTO = jpeg(1)
REPLIES = {
    "/photo": b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(PHOTO), PHOTO),
    "/unsized": b"HTTP/1.0 200 OK\r\n\r\n" + PHOTO,
    "/cut": b"HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\nabc",
    "/moved": b"HTTP/1.0 302 Found\r\nLocation: /photo\r\n\r\n",
    "/loop": b"HTTP/1.0 302 Found\r\nLocation: /loop\r\n\r\n",
    "/to-file": b"HTTP/1.0 302 Found\r\nLocation: file:///photo.jpg\r\n\r\n",
    "/garbage": b"hello",
    "/slow-redirect": b"HTTP/1.0 302 Found\r\nLocation: /photo\r\n\r\n",
    "/slow-headers": b"HTTP/1.0 200 OK\r\nPadding: ",
    "/slow-body": b"HTTP/1.0 200 OK\r\n\r\n",
}


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.replies = f"http://127.0.0.1:{self.server_port}", dict(REPLIES)
        self.asked: list[str] = []
        self.credentials: list[str | None] = []


class Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        self.server.asked.append(self.path)
        self.server.credentials.append(self.headers["Authorization"])
        with suppress(OSError):
            self.wfile.write(
                self.server.replies.get(self.path, b"HTTP/1.0 404 Not Found\r\n\r\n")
            )
            while self.path.startswith("/slow"):
                self.wfile.write(b"x")
                time.sleep(0.02)


@pytest.fixture
def site() -> Iterator[Site]:
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def anywhere(address: str) -> bool:
    return True


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.0.7",
            "100.64.0.1",
            "0.0.0.0",
            "224.0.0.1",
        ),
        *(
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "fec0::1",
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ),
    ],
)
def test_private_addresses_are_not_public(address: str) -> None:
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]
)
def test_open_addresses_are_public(address: str) -> None:
    assert is_public(address)


@pytest.mark.parametrize("path", ["/photo", "/unsized", "/moved", "/slow-redirect"])
def test_a_photo_is_downloaded(site: Site, path: str) -> None:
    assert download(site.url + path, "*/*", 10**6, anywhere) == PHOTO


@pytest.mark.parametrize("other", [b"", b"Server: caf\xe9\r\n"])
@pytest.mark.parametrize("location", ["/foto/byt-č.jpg", "/foto/byt-%C4%8D.jpg"])
def test_a_redirect_to_an_address_in_utf8_is_encoded_once(site, location, other):
    site.replies["/foto/byt-%C4%8D.jpg"] = REPLIES["/photo"]
    moved = b"HTTP/1.0 302 Found\r\n%sLocation: %s\r\n\r\n"
    site.replies["/moved"] = moved % (other, location.encode())
    assert download(f"{site.url}/moved", "*/*", 10**6, anywhere) == PHOTO


def test_a_password_in_the_address_is_sent_to_its_own_server_only(site):
    with Site() as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        moved = b"HTTP/1.0 302 Found\r\nLocation: %s\r\n\r\n"
        site.replies["/moved"] = moved % f"{site.url}/away".encode()
        site.replies["/away"] = moved % f"{other.url}/photo".encode()
        url = site.url.replace("//", "//feed:p%40ss@")
        assert download(f"{url}/moved", "*/*", 10**6, anywhere) == PHOTO
        other.shutdown()
    assert site.credentials == [f"Basic {b64encode(b'feed:p@ss').decode()}"] * 2
    assert other.credentials == [None]


def test_the_guard_is_asked_again_after_a_redirect(site: Site) -> None:
    answers = iter([True, False])
    with pytest.raises(RequestRefused, match="private"):
        download(f"{site.url}/moved", "*/*", 10**6, lambda address: next(answers))
    assert site.asked == ["/moved"]


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        *((path, RequestRefused) for path in ("/photo", "/unsized", "/to-file")),
        *(
            (path, RequestFailed)
            for path in (
                "/cut",
                "/loop",
                "/garbage",
                "/фото 1",
                "/slow-headers",
                "/slow-body",
            )
        ),
    ],
)
def test_downloads_are_bounded(site: Site, path: str, problem: type) -> None:
    with pytest.raises(RequestFailed) as raised:
        download(
            site.url + path,
            "*/*",
            1000,
            anywhere,
            seconds=0.3 if "slow" in path else 20,
        )
    assert raised.type is problem


@pytest.mark.parametrize(
    ("options", "count"),
    [({"allow_private": True}, "not_fetched"), ({"fetch": True}, "refused")],
)
def test_loopback_is_asked_nothing_without_both_settings(
    site: Site, tmp_path: Path, options: dict, count: str
) -> None:
    assert (
        add_photos(
            table_of(f"{site.url}/photo"), SETTINGS, PhotoStore(tmp_path, **options)
        )[1][count]
        == 1
    )
    assert site.asked == []


def test_a_dead_photo_is_tried_again_and_a_live_one_is_not(
    site: Site, tmp_path: Path
) -> None:
    store = PhotoStore(tmp_path, fetch=True, allow_private=True)
    table = table_of(f"{site.url}/photo", f"{site.url}/later")
    assert (
        add_photos(table, SETTINGS, store)[1].items()
        >= {"read": 1, "missing": 1}.items()
    )
    site.replies["/later"] = REPLIES["/photo"]
    assert (
        add_photos(table, SETTINGS, store)[1].items()
        >= {"read": 2, "missing": 0, "pictures": 1}.items()
    )
    assert sorted(site.asked) == ["/later", "/later", "/photo"]


@pytest.mark.parametrize(
    "url",
    [
        "http://",
        "http://127.0.0.1:99999/",
        "http://[::1/",
        "http://127.0.0.1/\n",
        "photo.jpg",
    ],
)
def test_a_broken_address_is_a_failed_request(url: str) -> None:
    with pytest.raises(RequestFailed):
        download(url, "*/*", 1000, lambda address: False)


def test_a_name_is_resolved_once_and_its_certificate_is_checked(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    authority, ours, theirs = (
        trustme.CA(),
        ssl.create_default_context(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    authority.configure_trust(ours)
    authority.issue_cert("photos.test").configure_cert(theirs)
    resolved, resolve = [], socket.getaddrinfo
    monkeypatch.setattr(http, "_tls", lambda: ours)
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest: resolved.append(host) or resolve("127.0.0.1", *rest),
    )
    with Site() as server:
        server.socket = theirs.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        assert (
            download(
                f"https://photos.test:{server.server_port}/photo",
                "*/*",
                10**6,
                anywhere,
            )
            == PHOTO
        )
        with pytest.raises(RequestFailed, match="CERTIFICATE"):
            download(
                f"https://other.test:{server.server_port}/photo", "*/*", 10**6, anywhere
            )
        server.shutdown()
    assert resolved == ["photos.test", "other.test"]
