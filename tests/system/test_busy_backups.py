"""Backups while moderators save answers, on either database."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import pytest

from tests.system.installation import Installation, wait_for, write_csv
from tests.twinsift.operations.support import new_database

ROWS = [{"id": str(n), "title": f"Lamp {n}"} for n in range(4000)]


@pytest.mark.parametrize(
    "is_postgresql", [False, pytest.param(True, marks=pytest.mark.services)]
)
def test_a_backup_has_every_answer_that_was_acknowledged_before_it(
    tmp_path, is_postgresql
):
    def installation(name):
        twinsift = Installation(tmp_path / name)
        if is_postgresql:
            twinsift.environment["DATABASE_URL"] = stack.enter_context(new_database())
        return twinsift

    def moderate():
        while not done.wait(0.03) and (number := 2 * next(numbers)) < len(ROWS):
            pair = {"left": {"id": str(number)}, "right": {"id": str(number + 1)}}
            ask("labels/", pair | {"label": "same", "request_id": str(number)})
            saved.append(number)

    def answered(ask):
        """Also checks that each answer's merge was restored with it."""
        found = set()
        for number in count(1):
            page = ask(f"labels/?page_size=1000&page={number}")
            found |= {int(one["request_id"]) for one in page["results"]}
            if not page["next"]:
                break
        assert ask("")["totals"]["entities"] == len(ROWS) - len(found)
        return found

    saved, numbers, done = [], count(), threading.Event()
    with ExitStack() as stack:
        twinsift, copy = installation("home"), installation("copy")
        twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", ROWS))
        with (
            twinsift.serving("serve", "--web-only", "--web-processes", "1") as server,
            ThreadPoolExecutor() as pool,
        ):
            token = twinsift.call("token", "admin").stdout.strip()
            ask = server.api(token, "shop")
            moderators = [pool.submit(moderate) for _moderator in range(3)]
            try:
                wait_for(
                    lambda: len(saved) > 20 or any(one.done() for one in moderators)
                )
                before = set(saved)
                twinsift.call("backup", file := tmp_path / "backup.zip")
                assert len(saved) > len(before)
                assert "Stop them" in twinsift.refusal("restore", file, "--replace")
            finally:
                done.set()
            assert [one.result() for one in moderators] == [None] * 3
            assert answered(ask) == set(saved)
        copy.call("restore", file)
        with copy.serving("serve", "--web-only", "--web-processes", "1") as server:
            assert before <= answered(server.api(token, "shop")) <= set(saved)
