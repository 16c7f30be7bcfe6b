"""Reading metrics, and the servers and programs that the slow checks need."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

METRICS_TOKEN = "a-token-for-tests"


class Metrics:
    def __init__(self, text):
        self.samples = [
            sample
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        ]

    @classmethod
    def of(cls, url):
        with urlopen(
            Request(
                f"{url}/metrics/", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}
            )
        ) as reply:
            return cls(reply.read().decode())

    def __call__(self, name, **labels):
        """The sum of the samples with these labels, or None if there is none."""
        found = [
            one
            for one in self.samples
            if one.name == f"twinsift_{name}" and labels.items() <= one.labels.items()
        ]
        return sum(one.value for one in found) if found else None


@contextmanager
def new_database(options=""):
    """The address of an empty one, on the server in DATABASE_URL."""
    url, name = os.environ["DATABASE_URL"], f"twinsift_test_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield urlsplit(url)._replace(path=name).geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def closed_port():
    """Ours, and not listening."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


def obstruct_runs(twinsift):
    """Put a file where a run needs a folder."""
    [scratch] = twinsift.home.glob("datasets/*/scratch")
    shutil.rmtree(scratch)
    scratch.touch()


def program(name):
    found = shutil.which(name)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{name} is not installed"
        )
    return found


@contextmanager
def running(process):
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def small_disk(folder, megabytes=400):
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if subprocess.run(
        [*as_root, "mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    ).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mount needs root")
    try:
        yield
    finally:
        subprocess.run([*as_root, "umount", "--lazy", folder], check=True)
