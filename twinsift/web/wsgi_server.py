"""Answering HTTP on a socket that is listening already.

Several processes may share one.
"""

import gc
import pickle
import socket
import sys
from collections.abc import Callable
from importlib import import_module
from multiprocessing import current_process
from multiprocessing.reduction import ForkingPickler
from typing import IO, Any

import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from twinsift.operations import heartbeats

EVERY_ADDRESS = ("0.0.0.0", "::")
THREADS = 8
# Commands put off loading these. Here the first answer would load them while it holds
# its dataset's lock.
PRELOADED = ("twinsift.urls", "scipy.sparse.csgraph")
# A request that holds a dataset's lock gives up the GIL at each of its queries, and by
# default would wait 5 ms for it.
SWITCH_SECONDS = 0.0005


def prepare(listening: socket.socket, host: str) -> Callable[[], None]:
    """Returns the loop that answers requests."""
    application = get_wsgi_application()
    settings.ALLOWED_HOSTS.extend(
        map(in_url, _own_names() if host in EVERY_ADDRESS else [host])
    )
    heartbeats.keep_beating(heartbeats.WEB)
    for module in PRELOADED:
        import_module(module)
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.collect()
    gc.freeze()  # or every full collection would stop all requests to walk the modules
    return create_server(
        application,
        sockets=[listening],
        threads=THREADS,
        ident="twinsift",
        **_behind_proxy(),
    ).run


def hand_over(listening: socket.socket, pipe: IO[bytes]) -> None:
    """As multiprocessing does, since Windows has no descriptors to inherit."""
    ticket = bytes(ForkingPickler.dumps(listening))
    pickle.dump((bytes(current_process().authkey), ticket), pipe)


def take_over(pipe: IO[bytes]) -> socket.socket:
    current_process().authkey, ticket = pickle.load(pipe)
    return pickle.loads(ticket)


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _behind_proxy() -> dict[str, Any]:
    """Only the proxy is believed about a request's scheme and sender."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }


def _own_names() -> list[str]:
    addresses = [
        address for found in psutil.net_if_addrs().values() for address in found
    ]
    internet = (socket.AF_INET, socket.AF_INET6)
    return [
        socket.gethostname(),
        *(address.address for address in addresses if address.family in internet),
    ]
