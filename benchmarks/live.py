"""How promptly a matched dataset answers: its pages, search and sampling, and matching
one record.

    uv run python -m benchmarks.live FOLDER [RECORDS ...]

It serves what `benchmarks.scale` left in FOLDER, and adds records to it, so run that
first each time.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPCookieProcessor, Request, build_opener

import numpy as np
import psutil

from benchmarks.scale import GIGABYTE, SIZES, last_timings, query, size_of
from benchmarks.team_installation import COMMAND, DATASET, serving

MATCHES, PAGE_REPEATS = 200, 3


class Client:
    def __init__(self, url: str, log: Path) -> None:
        self._url, self._opener = url, build_opener(HTTPCookieProcessor(CookieJar()))
        while not (link := re.search(r"link:\s+(\S+)", log.read_text())):
            time.sleep(0.1)
        self._opener.open(link[1]).close()
        token = subprocess.run(
            [*COMMAND, "token", "admin"], capture_output=True, text=True, check=True
        ).stdout
        self._headers = {
            "Authorization": f"Bearer {token.strip()}",
            "Content-Type": "application/json",
        }

    def page(self, path: str) -> None:
        with self._opener.open(f"{self._url}/datasets/{DATASET}/{path}") as reply:
            reply.read()

    def api(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(
            Request(
                f"{self._url}/api/v1/datasets/{DATASET}/{path}", data, self._headers
            )
        ) as reply:
            return json.load(reply)

    def job(
        self, path: str, body: object, meanwhile: Callable[[], None] = lambda: None
    ) -> None:
        job = self.api(path, body)
        while job["state"] in ("queued", "running"):
            meanwhile()
            time.sleep(0.1)
            job = self.api(f"jobs/{job['id']}/")
        if job["state"] != "done":
            raise RuntimeError(job["message"])

    def first_match(self, record: dict[str, str]) -> None:
        while True:
            try:
                self.api("match/", {"record": record})
                return
            except HTTPError as error:
                if error.code != 503:
                    raise


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def time_sampling(client: Client, home: Path, purpose: str) -> None:
    def questions() -> int:
        return next(query(home, "SELECT count(*) FROM annotation_task"))[0]

    before, started, waited = questions(), time.perf_counter(), 0.0

    def look() -> None:
        nonlocal waited
        if questions() == before:
            waited = time.perf_counter() - started

    took = seconds(
        partial(client.job, "samples/", {"purpose": purpose, "count": 200}, look)
    )
    print(
        f"  sampling 200 for {purpose}: questions after {waited:.1f} s, done after "
        f"{took:.1f} s",
        flush=True,
    )


def time_pages(client: Client, home: Path, words: str) -> None:
    for purpose in ("train", "audit", "record-audit"):
        time_sampling(client, home, purpose)
    (cluster,) = next(query(home, "SELECT number FROM catalog_cluster"))
    about_clusters = "clusters/", f"clusters/?q={quote(words)}", f"clusters/{cluster}/"
    for path in ("", "source-rates/", *about_clusters, "label/", "quality/", "model/"):
        times = [seconds(partial(client.page, path)) for _ in range(PAGE_REPEATS)]
        print(
            f"  page /{path}: {1000 * times[0]:.0f} ms, then "
            f"{1000 * min(times[1:]):.0f} ms",
            flush=True,
        )


def measure(folder: Path, with_pages: bool = True) -> tuple[float, float]:
    """Prints the figures. Returns the seconds of storing and matching one record, at
    the 95th percentile, and of a run after those records.
    """
    home, log = folder / "home", folder / "serve.log"
    os.environ.update(
        TWINSIFT_HOME=str(home), DATABASE_URL="", REDIS_URL="", TWINSIFT_DAILY_AT="off"
    )
    with (folder / "later.csv").open(newline="", encoding="utf-8") as file:
        later = list(csv.DictReader(file))
    print(f"{int(folder.name):,} records")
    with serving(log) as url:
        client = Client(url, log)
        if with_pages:
            time_pages(client, home, " ".join(later[0]["address"].split()[:2]))
        building = seconds(partial(client.first_match, later[0]))
        print(f"  building the index: {building:.0f} s", flush=True)
        for store in (False, True):
            asked = (
                partial(client.api, "match/", {"record": row, "store": store})
                for row in later[:MATCHES]
            )
            median, high = np.percentile([seconds(call) for call in asked], [50, 95])
            print(
                f"  one record, {'stored' if store else 'not stored'}: "
                f"{1000 * median:.0f} ms, p95 {1000 * high:.0f} ms"
            )
        memory = sum(
            process.memory_full_info().pss
            for process in psutil.Process().children(recursive=True)
        )
        index = size_of(next(home.glob("datasets/*/index")))
        print(
            f"  the server's memory: {memory / GIGABYTE:.1f} GB; the index on disk: "
            f"{index / GIGABYTE:.1f} GB"
        )
        again = seconds(partial(client.job, "runs/", {}))
        print(f"  a run after those {MATCHES} records: {again:.1f} s", flush=True)
        print(f"  {last_timings(home)}", flush=True)
    return float(high), again


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    options = parser.parse_args()
    costs = [measure(options.folder / str(size))[0] for size in options.sizes]
    print(
        f"One record costs {costs[-1] / costs[0]:.1f} times as much in the last as in "
        "the first"
    )


if __name__ == "__main__":
    main()
