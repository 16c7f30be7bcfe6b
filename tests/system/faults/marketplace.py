"""A served installation with a client that writes and reads all the time, and checks
what it was told.
"""

import csv
import io
import json
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from tests.system.installation import wait_for, write_csv
from twinsift.demo.listings import generate_listings

ROWS = generate_listings(1200, seed=1).rows
KEYS = {row["id"] for row in ROWS}


class Marketplace(ExitStack):
    def __init__(self, twinsift, scratch):
        super().__init__()
        self.twinsift, self._pause = twinsift, scratch / "pause"
        twinsift.environment |= {
            "PYTHONPATH": str(Path(__file__).with_name("hooks")),
            "PAUSE_FILE": str(self._pause),
            "TWINSIFT_CHUNKED_FROM": "1",
            "TWINSIFT_CHUNK_SIZE": "400",
            "TWINSIFT_CHUNK_PROCESSES": "1",
        }
        twinsift.call(
            "import",
            "flats",
            write_csv(scratch / "in.csv", ROWS),
            "--preset",
            "listings",
        )
        twinsift.call("run", "flats")
        self.saved, self.readings, self.refusals, self._numbers = [], [], [], count()

    def __enter__(self):
        self.serve()
        self._token = self.twinsift.call("token", "admin").stdout.strip()
        self.results = {1: self._read()}
        return self

    def serve(self):
        self.server = self.enter_context(self.twinsift.serving("serve"))
        self._url = self.server.url

    def ask(self, path, body=None, method=None):
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        with urlopen(
            Request(
                f"{self._url}/api/v1/datasets/flats/{path}",
                data,
                headers,
                method=method,
            )
        ) as reply:
            return (
                json.load(reply)
                if "json" in reply.headers["Content-Type"]
                else reply.read().decode("utf-8-sig")
            )

    def best_match(self):
        """Of a copy of a stored record. None while the matcher does not answer."""
        with suppress(HTTPError):
            return self.ask("match/", {"record": ROWS[0] | {"id": "copy"}})["matches"][
                0
            ]["id"]

    @contextmanager
    def busy(self):
        """Keeps writing and reading meanwhile, and in the end checks every
        acknowledgement and reading.
        """
        done = threading.Event()

        def work():
            while not done.wait(0.2):
                self.use()

        with ThreadPoolExecutor(1) as pool:
            client = pool.submit(work)
            try:
                yield
            finally:
                done.set()
        client.result()
        self._check()

    def use(self):
        name = f"new-{next(self._numbers)}"
        for step in (
            self._add_record,
            self._add_label,
            lambda _name: self.readings.append(self._read()),
        ):
            try:
                step(name)
            except HTTPError as error:
                self.refusals.append((error.code, error.read().decode()))
            except (OSError, HTTPException):
                self.refusals.append((None, "no answer"))

    def _add_record(self, name):
        self.ask(
            "records/",
            {"records": [{"id": name, "source": "new", "title": name}], "force": True},
        )
        self.saved.append(("record", name))

    def _add_label(self, name):
        if ("record", name) in self.saved:
            self.ask(
                "labels/",
                {
                    "left": {"id": name},
                    "right": {"id": ROWS[0]["id"]},
                    "label": "different",
                    "request_id": name,
                },
            )
            self.saved.append(("label", name))

    def _read(self):
        clusters = defaultdict(set)
        for row in csv.DictReader(io.StringIO(self.ask("export/"))):
            if row["id"] in KEYS:
                clusters[row["cluster_id"]].add(row["id"])
        return frozenset(map(frozenset, clusters.values()))

    @contextmanager
    def run_held_in(self, stage):
        """Starts a full run whose result will differ from the live one.

        Gives the worker's process id.
        """
        held = self._pause.with_suffix(".pid")
        held.unlink(missing_ok=True)
        self._pause.write_text(stage)
        self.ask(
            "",
            {
                "threshold": 0.97 if len(self.results) % 2 else 0.5,
                "review_threshold": 0.3,
            },
            "PATCH",
        )
        self.job = f"jobs/{self.ask('runs/', {'full': True})['id']}/"
        try:
            yield int(wait_for(lambda: held.exists() and held.read_text()))
        finally:
            self._pause.unlink()

    def ended(self):
        def finished():
            with suppress(HTTPError):
                return (job := self.ask(self.job))["finished_at"] and job

        return wait_for(finished)

    def finish_run(self):
        job, number = self.ended(), len(self.results) + 1
        assert (job["state"], self.ask("")["live_run"]) == ("done", number), job[
            "message"
        ]
        self.results[number] = self._read()
        assert self.results[number] != self.results[number - 1]

    def _check(self):
        stored = {
            ("record", row["id"])
            for row in csv.DictReader(io.StringIO(self.ask("export/")))
        }
        for page in count(1):
            labels = self.ask(f"labels/?page_size=1000&page={page}")
            stored |= {("label", label["request_id"]) for label in labels["results"]}
            if not labels["next"]:
                break
        assert {kind for kind, _name in self.saved} == {"record", "label"}
        assert set(self.saved) - stored == set()
        assert self.readings
        assert (
            sum(reading not in self.results.values() for reading in self.readings) == 0
        )
        assert {status for status, _body in self.refusals} <= {None, 503}, self.refusals
