"""`twinsift stream` and `twinsift serve` as real processes, with the stream killed as
it works.
"""

import os
from collections import defaultdict
from contextlib import ExitStack

import pytest

from tests.system.installation import Installation, read_csv, wait_for, write_csv
from tests.twinsift.operations.support import (
    METRICS_TOKEN,
    Metrics,
    new_database,
    running,
)
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.slow
RECORDS, GROUPS, DEAD = (
    f"twinsift.flats.{ending}" for ending in ("records", "groups", "dead-letters")
)
FIRST, WAVE, WAVES = 100, 600, 3


@pytest.fixture(
    params=["default", pytest.param("services", marks=pytest.mark.services)]
)
def twinsift(request, tmp_path, kafka):
    installation, config = (
        Installation(tmp_path / "home"),
        tmp_path / "kafka.properties",
    )
    # The group waits this long for a member that was killed.
    config.write_text(
        "[consumer]\nsession.timeout.ms=4000\nheartbeat.interval.ms=500\n"
    )
    environment = installation.environment
    environment |= {
        "KAFKA_BROKERS": kafka.brokers,
        "KAFKA_CONFIG": str(config),
        "TWINSIFT_METRICS_TOKEN": METRICS_TOKEN,
    }
    with ExitStack() as stack:
        if request.param == "services":
            environment |= {
                "DATABASE_URL": stack.enter_context(new_database()),
                "REDIS_URL": os.environ["REDIS_URL"],
            }
        yield installation


class Shop:
    """Sends inserts, edits, tombstones and rubbish, and knows the outcome."""

    def __init__(self, kafka, rows):
        self.kafka, self.prices, self.sent, self.rubbish = (
            kafka,
            {row["id"]: row["price"] for row in rows},
            0,
            set(),
        )

    def send(self, key, value):
        self.kafka.send(RECORDS, key, value)
        self.sent += 1

    def send_wave(self, rows):
        for number, row in enumerate(rows):
            self.send(row["id"], row)
            self.prices[row["id"]] = row["price"]
            if number % 7 == 0:
                self.send(row["id"], row | {"price": "12345"})
                self.prices[row["id"]] = "12345"
            if number % 11 == 0:
                self.send(row["id"], None)
                del self.prices[row["id"]]
            if number % 100 == 0:
                self.send(row["id"], rubbish := f"not JSON {self.sent}".encode())
                self.rubbish.add(rubbish)
        self.kafka.flush()


def test_a_killed_stream_loses_nothing_and_repeats_no_change(twinsift, kafka, tmp_path):
    rows = generate_listings(FIRST + WAVES * WAVE, seed=2).rows
    twinsift.call(
        "import",
        "flats",
        write_csv(tmp_path / "in.csv", rows[:FIRST]),
        "--preset",
        "listings",
    )
    twinsift.call("run", "flats")
    shop, log = Shop(kafka, rows[:FIRST]), tmp_path / "stream.log"
    with twinsift.serving("serve") as server, log.open("w") as output:

        def metric(name, **labels):
            return Metrics.of(server.url)(name, **labels) or 0

        def stream():
            return running(twinsift.start("stream", "flats", stderr=output))

        def is_at_rest():
            # Until all is matched, the matcher may ask for a run, which regroups.
            return not (
                metric("unmatched_changes")
                or metric("queue_depth", queue="long")
                or metric("jobs_running", queue="long")
                or metric("unmatched_changes")
                or metric("outbox_items")
            )

        def handled():
            return metric("stream_messages_total")

        # With a batch stored and more to come; as groups reach the brokers; with
        # messages just sent.
        shop.send_wave(rows[FIRST : FIRST + 2 * WAVE])
        with stream():
            wait_for(handled)
        assert kafka.committed("twinsift.flats", RECORDS) <= handled()
        published = len(kafka.messages(GROUPS))
        with stream():
            wait_for(
                lambda: (
                    handled() >= shop.sent
                    and len(kafka.messages(GROUPS)) > published + FIRST
                )
            )
        with stream():
            shop.send(rows[0]["id"], rows[0])
            wait_for(lambda: kafka.committed("twinsift.flats", RECORDS) == shop.sent)
            shop.send_wave(rows[FIRST + 2 * WAVE :])
        with stream() as last:
            wait_for(lambda: kafka.committed("twinsift.flats", RECORDS) == shop.sent)
            wait_for(is_at_rest)
            last.terminate()
            assert last.wait() == 0
        counts = [
            metric("stream_messages_total", outcome=outcome)
            for outcome in ("applied", "rejected")
        ]
        assert "Traceback" not in server.output + log.read_text()

    assert counts == [shop.sent - len(shop.rubbish), len(shop.rubbish)]
    assert {letter.value() for letter in kafka.messages(DEAD)} == shop.rubbish
    twinsift.call("export", "flats", "--out", tmp_path / "out.csv", "--raw")
    exported, clusters = read_csv(tmp_path / "out.csv"), defaultdict(set)
    assert {row["id"]: row["price"] for row in exported} == shop.prices
    for row in exported:
        clusters[row["cluster_id"]].add(row["id"])
    assert len(clusters) < len(exported)
    assert {
        key: {one["id"] for one in group["records"]}
        for key, group in kafka.table(GROUPS).items()
    } == clusters
