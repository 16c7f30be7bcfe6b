"""Real processes and servers that fail in the middle of a run, while a client writes
and reads.
"""

import errno
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from dedup_engine.progress import STAGES
from tests.system.faults.marketplace import ROWS, Marketplace
from tests.system.installation import Installation, alive, wait_for
from tests.twinsift.operations.support import small_disk

pytestmark = pytest.mark.slow
on_both = pytest.mark.parametrize("shop", ["default", "services"], indirect=True)
on_services = pytest.mark.parametrize("shop", ["services"], indirect=True)


@pytest.fixture
def services():
    """Runs a line in a shell that has a PostgreSQL and a Redis of its own."""
    with subprocess.Popen(
        ["bash"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as shell:

        def run(line):
            print(f"{line}; echo status $?", file=shell.stdin, flush=True)
            printed = []
            while not (said := shell.stdout.readline()).startswith("status"):
                printed.append(said.strip())
            assert said == "status 0\n"
            return printed

        run(f"source '{Path(__file__).parents[3]}/.ci/services'")
        yield run


@pytest.fixture
def shop(request, tmp_path):
    twinsift = Installation(tmp_path / "home")
    twinsift.home.mkdir()
    if request.param == "services":
        urls = request.getfixturevalue("services")("printenv DATABASE_URL REDIS_URL")
        twinsift.environment |= dict(
            zip(("DATABASE_URL", "REDIS_URL"), urls, strict=True)
        )
    with ExitStack() as stack:
        if "disk" in request.node.name:
            stack.enter_context(small_disk(twinsift.home))
        yield stack.enter_context(Marketplace(twinsift, tmp_path))


@on_both
def test_a_worker_is_killed_in_each_stage(shop):
    wait_for(shop.best_match)  # from now on, runs build the index too
    with shop.busy():
        for stage in (*STAGES, "indexing", "publishing"):
            with shop.run_held_in(stage) as worker:
                os.kill(worker, signal.SIGKILL)
            shop.finish_run()
    assert shop.refusals == []
    assert wait_for(shop.best_match) == ROWS[0]["id"]


@on_both
def test_the_web_server_is_killed(shop):
    with shop.busy():
        with shop.run_held_in("publishing"):
            helpers = shop.server.helpers()
            shop.server.process.kill()
            wait_for(lambda: shop.refusals and not alive(helpers))
        shop.serve()
        shop.finish_run()


@on_services
def test_redis_comes_back_empty(shop, services):
    with shop.busy():
        with shop.run_held_in("candidates"):
            services("crash_redis")
            sampling = (
                f"jobs/{shop.ask('samples/', {'purpose': 'audit', 'count': 5})['id']}/"
            )
        shop.finish_run()
        services("start_redis")
        wait_for(lambda: shop.ask(sampling)["finished_at"])
        assert shop.ask("tasks/?purpose=audit")["count"] == 5
        with shop.run_held_in("scoring"):
            services("crash_redis && start_redis")
        shop.finish_run()
    assert shop.refusals == []


@on_services
@pytest.mark.parametrize("stage", ["features", "publishing"])
def test_postgresql_crashes(shop, services, stage):
    wait_for(shop.best_match)
    with shop.busy():
        with shop.run_held_in(stage):
            services("crash_postgresql")
        wait_for(lambda: "Job 2 failed" in shop.server.output and shop.refusals)
        services("start_postgresql")
        shop.finish_run()
    assert all(
        "The database does not answer" in body for _status, body in shop.refusals
    )
    assert wait_for(shop.best_match) == ROWS[0]["id"]


@on_both
def test_the_disk_fills_up(shop):
    ballast = shop.twinsift.home / "ballast"
    with shop.busy():
        for stage in ("features", "scoring"):
            failures = shop.server.output.count("catalog.jobs")
            with (
                shop.run_held_in(stage),
                pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC),
            ):
                ballast.write_bytes(bytes(400 * 2**20))
            wait_for(lambda: shop.server.output.count("catalog.jobs") > failures)  # noqa: B023
            shop.use()
            ballast.unlink()
            job = shop.ended()
            assert (job["state"], job["message"][:17], shop.ask("")["live_run"]) == (
                "failed",
                "The disk is full.",
                1,
            )
        with shop.run_held_in("scoring"):
            pass
        shop.finish_run()
    assert all("The disk is full" in body for _status, body in shop.refusals)


@on_both
def test_the_index_is_deleted(shop):
    def delete(folder):
        # The matcher may be writing.
        shutil.rmtree(folder.rename(folder.with_name("deleted")), ignore_errors=True)

    with shop.busy():
        assert wait_for(shop.best_match) == ROWS[0]["id"]
        [index] = shop.twinsift.home.glob("datasets/*/index")
        delete(index)
        assert wait_for(shop.best_match) == ROWS[0]["id"]
        with shop.run_held_in("indexing"):
            delete(index)
        shop.finish_run()
        assert wait_for(shop.best_match) == ROWS[0]["id"]
    assert shop.refusals == []
