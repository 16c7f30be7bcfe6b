"""The real server and workers, on the PostgreSQL and Redis that DATABASE_URL and
REDIS_URL name.
"""

import os
import socket

import pytest
import redis

from tests.support import SHOP, rows
from tests.system.installation import wait_for, write_csv
from twinsift.demo.listings import generate_listings


@pytest.mark.services
def test_a_postgresql_table_is_written_and_read(on_services, tmp_path):
    url, odd = on_services.environment["DATABASE_URL"], '50% "off" (x)'
    file = write_csv(tmp_path / "in.csv", [row | {odd: "1"} for row in SHOP])
    on_services.call("dedupe", file, "--out", url, "--out-table", "public.Linked")
    for source in (
        ("--table", "Linked"),
        ("--query", "SELECT * FROM \"Linked\" WHERE id LIKE '%'"),
    ):
        found = rows(on_services.call("dedupe", url, *source, "--out", "-").stdout)
        assert [row[odd] for row in found] == ["1"] * len(SHOP)


@pytest.mark.services
def test_jobs_go_through_redis_and_survive_a_killed_worker(on_services, tmp_path):
    twinsift = on_services
    twinsift.call(
        "import",
        "flats",
        write_csv(tmp_path / "in.csv", generate_listings(600, seed=1).rows),
    )
    with (
        twinsift.serving("serve") as server,
        redis.from_url(os.environ["REDIS_URL"]) as broker,
    ):
        ask = server.api(twinsift.call("token", "admin").stdout.strip(), "flats")
        job = f"jobs/{ask('runs/', {})['id']}/"
        wait_for(lambda: ask(job)["stage"])
        next(helper for helper in server.helpers() if "long" in helper.cmdline()).kill()
        wait_for(lambda: ask(job)["finished_at"])
        assert (ask(job)["state"], ask("")["live_run"]) == ("done", 1)

        job = f"jobs/{ask('samples/', {'purpose': 'audit', 'count': 5})['id']}/"
        wait_for(lambda: ask(job)["finished_at"])
        assert ask("tasks/?purpose=audit")["count"] == 5
        assert broker.keys("twinsift-*")
        assert "Traceback" not in server.output
    assert list(twinsift.home.glob("*.sqlite3")) == []


def test_a_wrong_or_silent_address_is_refused_without_showing_its_password(
    twinsift, tmp_path
):
    def refusal(variable, url, *command):
        twinsift.environment[variable] = url
        message = twinsift.refusal(*command)
        del twinsift.environment[variable]
        assert "hunter2" not in message
        return message

    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP))
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        where = f"hunter2@127.0.0.1:{closed.getsockname()[1]}"
        assert "must look like postgresql://" in refusal(
            "DATABASE_URL", f"mysql://me:{where}/shop", "datasets"
        )
        assert "database cannot be used" in refusal(
            "DATABASE_URL", f"postgresql://me:{where}/shop", "datasets"
        )
        assert "REDIS_URL" in refusal(
            "REDIS_URL", f"redis://:{where}/0", "serve", "--port", "0"
        )
