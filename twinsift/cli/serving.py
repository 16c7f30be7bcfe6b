"""Commands that keep running."""

import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

import click
import psutil
from django.conf import settings
from django.db import connection

from catalog import jobs, temporary
from catalog.accounts.models import User
from catalog.accounts.passwords import reset_password, sign_in_path
from catalog.errors import Refusal
from catalog.processes import has_died
from catalog.runs import chunks
from twinsift.celery import app
from twinsift.cli.terminal import perform, say
from twinsift.demo import setup
from twinsift.operations import heartbeats, schema
from twinsift.web.server import Server
from twinsift.web.wsgi_server import prepare, take_over

# More than the cores of a small machine: a request that holds a dataset's lock then
# seldom waits for the GIL.
WEB_PROCESSES = 4

port = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)


def _end_with(_context: click.Context, _option: click.Parameter, parent: int) -> None:
    def watch() -> None:
        while not has_died(socket.gethostname(), parent):
            time.sleep(0.2)
        os._exit(0)

    if parent:
        threading.Thread(target=watch, daemon=True).start()


supervised = click.option(
    "--parent", type=int, hidden=True, expose_value=False, callback=_end_with
)


@click.command()
@port
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def demo(port: int, no_browser: bool) -> None:
    """Make sample data, match it, and serve the app."""
    with Server("127.0.0.1", port) as server:
        first = setup.prepare_listings(perform, say)
        server.start()
        setup.queue_others()
        link = _explain_sign_in(server.url, f"?next={first.get_absolute_url()}")
        if not no_browser:
            # A text-mode browser would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.wait()


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any but loopback takes a proxy in front, and TWINSIFT_URL.",
)
@port
@click.option(
    "--web-only",
    is_flag=True,
    help="Start web processes only. Several of these may share a data folder.",
)
@click.option(
    "--web-processes",
    type=click.IntRange(1, 64),
    help=(
        f"How many answer requests. By default {WEB_PROCESSES} on PostgreSQL, and 1 "
        "on SQLite."
    ),
)
def serve(host: str, port: int, web_only: bool, web_processes: int | None) -> None:
    """Serve the web app, with its workers and scheduler."""
    # SQLite's writers wait for each other by sleeping, so more processes would not help
    # it.
    usual = WEB_PROCESSES if connection.vendor == "postgresql" else 1
    with Server(host, port, web_only, web_processes or usual) as server:
        server.start()
        _explain_sign_in(server.url)
        server.wait()


@click.command(hidden=True)
@click.option("--host", required=True)
@supervised
def web(host: str) -> None:
    """Answer requests on the socket of `serve`, which starts this."""
    with temporary.folder() as settings.FILE_UPLOAD_TEMP_DIR:
        prepare(take_over(sys.stdin.buffer), host)()


def _explain_sign_in(url: str, query: str = "") -> str:
    admin = (
        User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    )
    if admin:
        password = f"as before (for a new one: twinsift user {admin.username})"
    else:
        admin = User.objects.filter(username="admin").first() or User(username="admin")
        admin.is_superuser = admin.is_active = True
        admin.save()
        password = reset_password(admin)
    link = (
        (settings.SITE.geturl() if settings.SITE else url) + sign_in_path(admin) + query
    )
    say(
        f"\nTwinsift is running at {url}/",
        f"  User:      {admin.username}",
        f"  Password:  {password}",
        f"  Or sign in once with this link: {link}",
        "Press Ctrl-C to stop.",
    )
    return link


@click.command()
@click.option(
    "--queue",
    type=click.Choice(list(heartbeats.WORKERS)),
    required=True,
    help="long: runs and training.",
)
@supervised
def worker(queue: str) -> None:
    """Run one Celery worker. `serve` starts one for each queue."""
    if queue != jobs.SHORT:
        # Before any thread starts. People's requests get the cores before a run does.
        with suppress(psutil.AccessDenied):
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))
    heartbeats.keep_beating(heartbeats.WORKERS[queue])
    _consume(queue, *[chunks.QUEUE] * (queue == jobs.LONG))


@click.command("chunk-worker")
def chunk_worker() -> None:
    """Take chunks of large runs, on a host that does not have the data folder."""
    if not (settings.SHARED_STORAGE and settings.CELERY_BROKER_URL.startswith("redis")):
        raise Refusal("This needs DATABASE_URL, REDIS_URL and TWINSIFT_SHARED_STORAGE.")
    if schema.applied() != schema.known():
        raise Refusal(
            "The database is not that of this version of Twinsift. Check DATABASE_URL, "
            "or upgrade on a host that has the data folder."
        )
    heartbeats.keep_beating(heartbeats.CHUNK_WORKER)
    _consume(chunks.QUEUE)


def _consume(*queues: str) -> None:
    name = f"{queues[0]}-{os.getpid()}@%h"
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(
        [
            "--quiet",
            "worker",
            "--pool=solo",
            f"--queues={','.join(queues)}",
            f"--hostname={name}",
            *quiet,
        ]
    )


@click.command()
@supervised
def scheduler() -> None:
    """Run Celery beat. `serve` starts it."""
    heartbeats.keep_beating(heartbeats.SCHEDULER)
    app.start(["--quiet", "beat"])
