"""One process that serves the pages, and looks after the workers and the scheduler."""

import gc
import logging
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from datetime import timedelta
from importlib import import_module
from typing import Any, Self

import psutil
from django.conf import settings
from filelock import FileLock, Timeout
from kombu.exceptions import OperationalError
from waitress.server import create_server

from catalog import jobs
from catalog.errors import Refusal
from operations import heartbeats
from twinsift.celery import app

HELPERS = (("worker", "--queue", jobs.LONG), ("worker", "--queue", jobs.SHORT), ("scheduler",), ("matcher",))
KAFKA_HELPERS = (("worker", "--queue", jobs.REPLAY),)
EVERY_ADDRESS = ("0.0.0.0", "::")
THREADS = 8
CHECK_SECONDS = 2
# Commands put off loading these. Here the first answer would load them while it holds its dataset's lock.
PRELOADED = ("twinsift.urls", "dedup_engine.clustering", "dedup_engine.bridges", "catalog.cluster_graph")
# A request that holds a dataset's lock gives up the GIL at each of its queries, and by default would wait 5 ms for it.
SWITCH_SECONDS = 0.0005

logger = logging.getLogger(__name__)


class Server:
    """Entering takes the port, the data folder and the broker, so that any of them is refused before any slow work."""

    def __init__(self, host: str, port: int, web_only: bool = False) -> None:
        self.host, self.port, self._web_only = host, port, web_only
        self._helpers: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                if not self._web_only:
                    stack.enter_context(FileLock(settings.HOME / "serve.lock", blocking=False))
                family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
                self._socket = stack.enter_context(socket.create_server((self.host, self.port), family=family))
            except Timeout:
                raise Refusal(f"Twinsift is already serving {settings.HOME}. Stop that one first.") from None
            except OSError as error:
                cause = f"Cannot listen on {self.host}, port {self.port}: {error.strerror}."
                raise Refusal(f"{cause} Choose another with --port.") from error
            if not self._web_only:
                _reset_broker()
            self._resources = stack.pop_all()
        self.port = self._socket.getsockname()[1]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def __exit__(self, *_error: object) -> None:
        # A job that is cut short has written nothing that counts, and is taken up again at the next start.
        for process in self._helpers.values():
            process.kill()
        for process in self._helpers.values():
            process.wait()
        self._resources.close()

    @property
    def url(self) -> str:
        return f"http://{_in_url('127.0.0.1' if self.host in EVERY_ADDRESS else self.host)}:{self.port}"

    def start(self) -> None:
        from twinsift.wsgi import application

        settings.ALLOWED_HOSTS.extend(map(_in_url, _own_names() if self.host in EVERY_ADDRESS else [self.host]))
        heartbeats.keep_beating(heartbeats.WEB)
        if not self._web_only:
            for command in (*HELPERS, *(KAFKA_HELPERS if settings.KAFKA_BROKERS else ())):
                self._spawn(command)
            jobs.recover(older_than=timedelta())
        _prepare_for_requests()
        web = create_server(application, sockets=[self._socket], threads=THREADS, ident="twinsift", **_behind_proxy())
        threading.Thread(target=web.run, daemon=True).start()

    def wait(self) -> None:
        """Until Ctrl-C, starting again any helper that dies."""
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(CHECK_SECONDS)
                for command, process in self._helpers.items():
                    if process.poll() is not None:
                        logger.warning("Starting `%s` again: it ended with %s", " ".join(command), process.returncode)
                        self._spawn(command)

    def _spawn(self, command: tuple[str, ...]) -> None:
        # -P keeps a folder named like one of our packages, in the working directory, from being imported.
        # A session of its own keeps Ctrl-C for this process alone.
        self._helpers[command] = subprocess.Popen(
            [sys.executable, "-P", "-m", "twinsift", *command, "--supervised"],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )


def _behind_proxy() -> dict[str, Any]:
    """Only the proxy is believed about a request's scheme and sender."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}


def _prepare_for_requests() -> None:
    for module in PRELOADED:
        import_module(module)
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.collect()
    gc.freeze()  # or every full collection would stop all requests to walk the modules


def _reset_broker() -> None:
    """Start with an empty broker and schedule: the job rows say what is left to do."""
    for path in (*settings.HOME.glob("schedule*"), *settings.HOME.glob(f"{settings.BROKER_FILE.name}*")):
        path.unlink()
    # Processes that start together would race to create the broker's tables and queues.
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise Refusal(f"The server in REDIS_URL cannot be used: {error}") from error
        for queue in (jobs.LONG, jobs.SHORT, jobs.REPLAY):
            connection.default_channel.queue_declare(queue)


def _own_names() -> list[str]:
    addresses = [address for found in psutil.net_if_addrs().values() for address in found]
    internet = (socket.AF_INET, socket.AF_INET6)
    return [socket.gethostname(), *(address.address for address in addresses if address.family in internet)]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
