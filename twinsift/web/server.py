"""One process that serves the pages, and looks after the workers, the scheduler and any
other web processes.
"""

import logging
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import IO, Self, cast

from django.conf import settings
from filelock import FileLock, Timeout
from kombu.exceptions import OperationalError

from catalog import jobs, processes, temporary
from catalog.errors import Refusal
from twinsift.celery import app
from twinsift.settings import environment
from twinsift.web import wsgi_server

HELPERS = (
    ("worker", "--queue", jobs.LONG),
    ("worker", "--queue", jobs.SHORT),
    ("scheduler",),
    ("matcher",),
)
KAFKA_HELPERS = (("worker", "--queue", jobs.REPLAY),)
WEB = "web"
CHECK_SECONDS = 2

logger = logging.getLogger(__name__)


class Server:
    """Entering takes the port, the data folder and the broker, so that any of them is
    refused before any slow work.
    """

    def __init__(
        self, host: str, port: int, web_only: bool = False, web_processes: int = 1
    ) -> None:
        self.host, self.port, self._web_only, self._web_processes = (
            host,
            port,
            web_only,
            web_processes,
        )
        self._helpers: dict[subprocess.Popen[bytes], tuple[str, ...]] = {}

    def __enter__(self) -> Self:
        _require_proxy(self.host)
        with ExitStack() as stack:
            try:
                if not self._web_only:
                    stack.enter_context(
                        FileLock(settings.HOME / "serve.lock", blocking=False)
                    )
                family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
                self._socket = stack.enter_context(
                    socket.create_server((self.host, self.port), family=family)
                )
            except Timeout:
                raise Refusal(
                    f"Twinsift is already serving {settings.HOME}. Stop that one first."
                ) from None
            except OSError as error:
                cause = (
                    f"Cannot listen on {self.host}, port {self.port}: {error.strerror}."
                )
                raise Refusal(f"{cause} Choose another with --port.") from error
            if not self._web_only:
                _reset_broker()
            settings.FILE_UPLOAD_TEMP_DIR = stack.enter_context(temporary.folder())
            self._resources = stack.pop_all()
        self.port = self._socket.getsockname()[1]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        return self

    def __exit__(self, *_error: object) -> None:
        # A job that is cut short has written nothing that counts, and is taken up again
        # at the next start.
        for process in self._helpers:
            process.kill()
        for process in self._helpers:
            process.wait()
        self._resources.close()

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host in wsgi_server.EVERY_ADDRESS else self.host
        return f"http://{wsgi_server.in_url(host)}:{self.port}"

    def start(self) -> None:
        for _other in range(self._web_processes - 1):
            self._spawn((WEB, "--host", self.host))
        if not self._web_only:
            for command in (
                *HELPERS,
                *(KAFKA_HELPERS if settings.KAFKA_BROKERS else ()),
            ):
                self._spawn(command)
            jobs.recover(older_than=timedelta())
        threading.Thread(
            target=wsgi_server.prepare(self._socket, self.host), daemon=True
        ).start()

    def wait(self) -> None:
        """Until Ctrl-C, starting again any helper that dies."""
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(CHECK_SECONDS)
                for process, command in list(self._helpers.items()):
                    if process.poll() is not None:
                        logger.warning(
                            "Starting `%s` again: it ended with %s",
                            " ".join(command),
                            process.returncode,
                        )
                        del self._helpers[process]
                        self._spawn(command)

    def _spawn(self, command: tuple[str, ...]) -> None:
        words = ["-m", "twinsift", *command, "--parent", str(os.getpid())]
        process = processes.start(*words, stdin=subprocess.PIPE)
        with suppress(OSError), cast(IO[bytes], process.stdin) as pipe:
            if command[0] == WEB:
                wsgi_server.hand_over(self._socket, pipe)
        self._helpers[process] = command


def _require_proxy(host: str) -> None:
    if not (settings.SITE or environment.is_loopback(host)):
        raise Refusal(
            f"On {host}, passwords would cross the network in plain HTTP. Put a proxy "
            "that ends TLS in front, as deploy/Caddyfile does, and set TWINSIFT_URL to "
            "its https address."
        )


def _reset_broker() -> None:
    """Start with an empty broker and schedule: the job rows say what is left to do."""
    for path in (
        *settings.HOME.glob("schedule*"),
        *settings.HOME.glob(f"{settings.BROKER_FILE.name}*"),
    ):
        path.unlink()
    # Processes that start together would race to create the broker's tables and queues.
    with app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise Refusal(f"The server in REDIS_URL cannot be used: {error}") from error
        for queue in (jobs.LONG, jobs.SHORT, jobs.REPLAY):
            connection.default_channel.queue_declare(queue)
