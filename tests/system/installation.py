"""Twinsift as a user has it: real processes on a data folder of their own."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import Request, urlopen

import psutil

# TWINSIFT_COMMAND names an installed copy to test instead of the checkout.
COMMAND = (
    [os.environ["TWINSIFT_COMMAND"]]
    if "TWINSIFT_COMMAND" in os.environ
    else [sys.executable, "-m", "twinsift"]
)
PATIENCE = 240  # seconds; only a hang takes this long


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def wait_for(condition, describe=lambda: "it never happened"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.1)
    return result


def alive(processes):
    return [
        process
        for process in processes
        if process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    ]


class Installation:
    def __init__(self, home):
        self.home = home
        self.folder = next(parent for parent in home.parents if parent.is_dir())
        self.environment = {
            **os.environ,
            "TWINSIFT_HOME": str(home),
            "DATABASE_URL": "",
            "REDIS_URL": "",
        }

    def attempt(self, *words):
        return subprocess.run(
            [*COMMAND, *map(str, words)],
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def start(self, *words, **streams):
        # A shell starts its background jobs with Ctrl-C ignored, and our children would
        # inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen(
            [*COMMAND, *words], env=self.environment, cwd=self.folder, **streams
        )

    def call(self, *words):
        done = self.attempt(*words)
        assert done.returncode == 0, done.stderr
        return done

    def refusal(self, *words):
        done = self.attempt(*words)
        assert done.returncode != 0
        assert "Traceback" not in done.stderr
        return done.stderr

    @contextmanager
    def serving(self, *words):
        log = self.home.with_name("server.log")
        with log.open("w") as output:
            process = self.start(*words, "--port", "0", stderr=output)
        server = Server(process, log)
        try:
            wait_for(lambda: "Ctrl-C" in server.output or process.poll() is not None)
            assert process.poll() is None, server.output
            yield server
        finally:
            server.stop()


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log

    @property
    def output(self):
        return self.log.read_text()

    def printed(self, label):
        return re.search(rf"{label}\s+(\S+)", self.output)[1]

    @property
    def url(self):
        return self.printed("running at").rstrip("/")

    def api(self, token, dataset):
        """A function that reads one of the dataset's calls, or posts a body to it."""
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "X-Forwarded-Proto": "https",
        }

        def ask(path, body=None, method=None):
            data = None if body is None else json.dumps(body).encode()
            with urlopen(
                Request(
                    f"{self.url}/api/v1/datasets/{dataset}/{path}",
                    data,
                    headers,
                    method=method,
                )
            ) as reply:
                return json.load(reply)

        return ask

    def helpers(self):
        return psutil.Process(self.process.pid).children()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.process.kill()
        self.process.wait()
