"""A moderator who sends what the pages send, and notes what came back."""

import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from random import Random
from threading import Event
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from benchmarks.team_installation import DATASET

PAGES, API = f"/datasets/{DATASET}/", f"/api/v1/datasets/{DATASET}/"
CORRECTING, UNDOING, MISTAKEN = 0.08, 0.02, 0.03  # shares of a moderator's turns
TIMEOUT = 30  # seconds, after which the page gives a request up
NEXT_TASK = "answer to next task"


class Failure(Exception):
    pass


@dataclass
class Notes:
    # What, when it began, seconds.
    timings: list[tuple[str, float, float]] = field(default_factory=list)
    # A label's request id, or else its id, to its verdict.
    acknowledged: dict[str, str] = field(default_factory=dict)
    undone: set[str] = field(default_factory=set)
    # A task, and a time when it was surely ours.
    held: list[tuple[str, float, float]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    stale: int = 0
    idle: int = 0


class Browser:
    def __init__(self, address: str, sign_in_path: str) -> None:
        self.address, self.cookies, self.notes = address, CookieJar(), Notes()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))
        self.send("", sign_in_path)
        page = self.send("", PAGES + "label/")
        self.facts = dict(re.findall(r'data-(user|turns|dataset)="([^"]+)"', page))

    def send(
        self, what: str, path: str, body: object = None, method: str | None = None
    ) -> Any:
        """A body is posted as JSON."""
        headers = {
            "X-CSRFToken": next(
                (one.value or "" for one in self.cookies if "csrf" in one.name), ""
            ),
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        began = time.monotonic()
        try:
            with self.opener.open(
                Request(self.address + path, data, headers, method=method),
                timeout=TIMEOUT,
            ) as reply:
                text = reply.read().decode()
        except OSError as error:
            detail = error.read()[:200] if isinstance(error, HTTPError) else ""
            raise Failure(f"{path}: {error} {detail!r}") from error
        if what:
            self.notes.timings.append((what, began, time.monotonic() - began))
        return json.loads(text) if "json" in reply.headers["Content-Type"] else text


class Moderator(Browser):
    def __init__(
        self,
        address: str,
        sign_in_path: str,
        truth: dict[str, str],
        seed: int,
        purpose: str,
    ) -> None:
        super().__init__(address, sign_in_path)
        self.truth, self.random, self.purpose = truth, Random(seed), purpose
        self.cards: dict[str, dict[str, Any]] = {}
        self.received: dict[str, float] = {}

    def work(self, pace: float, clusters: list[str], stop: Event) -> None:
        """One turn every `pace` seconds on average."""
        due = time.monotonic() + self.random.uniform(0, pace)
        while not stop.wait(due - time.monotonic()):
            due = max(due + pace * self.random.uniform(0.5, 1.5), time.monotonic())
            try:
                if not self.cards:
                    self._turn()
                self._answer()
                if self.random.random() < CORRECTING:
                    self._correct(self.random.choice(clusters))
            except Failure as failure:
                self.notes.failures.append(str(failure))

    def _turn(self, what: str = "next tasks", **sent: object) -> None:
        asked, facts = time.monotonic(), self.facts
        reply = self.send(
            what,
            f"{facts['turns']}{facts['dataset']}/",
            sent
            | {"author": facts["user"], "purpose": self.purpose, "have": [*self.cards]},
        )
        self.cards = {
            task: (self.cards | reply["cards"])[task] for task in reply["order"]
        }
        self.received = {
            task: self.received.get(task, time.monotonic()) for task in self.cards
        }
        self.notes.held += [
            (task, since, asked)
            for task, since in self.received.items()
            if since < asked
        ]
        if self.purpose and not self.cards:
            self.purpose = ""
            self._turn()

    def _answer(self) -> None:
        if not self.cards:
            self.notes.idle += 1
            return
        card = self.cards.pop(next(iter(self.cards)))
        del self.received[card["task"]]
        if reasons := re.search(r'data-reasons="([^"]+)"', card["html"]):
            self.send("the model's reasons", reasons[1])
        entities = [
            self.truth[key]
            for key in dict.fromkeys(re.findall(r'class="id">(\d+)<', card["html"]))
        ]
        answer = {
            "task": card["task"],
            "versions": card["versions"],
            "request_id": f"{self.random.getrandbits(64):x}",
        }
        if len(set(entities)) not in (1, len(entities)):
            answer |= {
                "label": "split",
                "grouping": [entities.index(entity) + 1 for entity in entities],
            }
        else:
            slips = len(entities) == 2 and self.random.random() < MISTAKEN
            is_same = (entities[0] == entities[1]) != slips
            answer["label"] = "same" if is_same else "different"
        self._turn(NEXT_TASK, answer=answer)
        self.notes.acknowledged[answer["request_id"]] = answer["label"]
        if self.random.random() < UNDOING:
            self._turn("undo", answer=answer, undo=True)
            self.notes.undone.add(answer["request_id"])

    def _correct(self, number: str) -> None:
        self.send("cluster page", f"{PAGES}clusters/{number}/")
        cluster = self.send("", f"{API}clusters/{number}/")
        path, groups = f"clusters/{cluster['id']}/", defaultdict(list)
        self.send("cluster graph", f"{PAGES}{path}graph/")
        self.send("merged record", f"{PAGES}{path}merged/")
        for record in cluster["records"]:
            groups[self.truth[record["id"]]].append({"id": record["id"]})
        try:
            if len(groups) > 1:
                self._store(
                    "correction",
                    path + "split/",
                    {"stamp": cluster["stamp"], "groups": [*groups.values()]},
                )
            elif cluster["size"] > 1:
                self._store(
                    "correction", path + "confirm/", {"stamp": cluster["stamp"]}
                )
        except Failure as failure:
            # It is rightly refused if a colleague or the run has changed the cluster
            # meanwhile.
            now = self.send("", API + path)
            if "Error 400" not in str(failure) or (now["id"], now["stamp"]) == (
                cluster["id"],
                cluster["stamp"],
            ):
                raise
            self.notes.stale += 1

    def _store(self, what: str, path: str, body: dict[str, Any]) -> None:
        label = self.send(what, API + path, body)
        self.notes.acknowledged[label["id"]] = label["label"]
