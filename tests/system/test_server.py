import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from urllib.request import urlopen

import httpx
import psutil

from tests.system.installation import PATIENCE, Installation, alive, wait_for, write_csv
from twinsift.demo.listings import generate_listings


def test_the_server_listens_on_loopback_makes_its_secrets_once_and_stops_on_ctrl_c(
    twinsift, tmp_path
):
    with twinsift.serving("serve") as server:
        sockets = psutil.Process(server.process.pid).net_connections()
        assert [
            found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN
        ] == ["127.0.0.1"]
        assert len(server.printed("Password:")) > 20
        assert "already serving" in twinsift.refusal("serve", "--port", "0")
        other = Installation(tmp_path / "other")
        assert "--port" in other.refusal(
            "serve", "--port", server.url.rpartition(":")[2]
        )
        assert (twinsift.home / "secret-key").read_text() != (
            other.home / "secret-key"
        ).read_text()

        helpers = server.helpers()
        server.process.send_signal(signal.SIGINT)
        assert (len(helpers), server.process.wait(30), alive(helpers)) == (4, 0, [])
        assert "Traceback" not in server.output

    with twinsift.serving("serve") as server:
        assert "Password:  as before" in server.output
        helpers = server.helpers()
        server.process.kill()
        wait_for(lambda: not alive(helpers))


def test_web_processes_share_the_port_are_replaced_and_end_with_the_server(twinsift):
    with twinsift.serving("serve", "--web-only", "--web-processes", "2") as server:
        (first,) = server.helpers()
        first.kill()
        (second,) = wait_for(
            lambda: [helper for helper in server.helpers() if helper != first]
        )
        wait_for(
            lambda: any(
                one.status == psutil.CONN_LISTEN for one in second.net_connections()
            )
        )
        # So that only the other one can answer.
        server.process.send_signal(signal.SIGSTOP)
        main = psutil.Process(server.process.pid)
        wait_for(lambda: main.status() == psutil.STATUS_STOPPED)
        try:
            with urlopen(server.url, timeout=PATIENCE) as reply:
                assert b"Sign in" in reply.read()
        finally:
            server.process.kill()
        wait_for(lambda: not alive([second]))


def test_web_processes_share_one_limit_on_calls(twinsift):
    def status(number):
        url = f"{urls[number % 2]}/api/v1/datasets/"
        return httpx.get(url, headers=bearer, trust_env=False).status_code

    twinsift.environment["TWINSIFT_CALLS_PER_MINUTE"] = "20"
    with ExitStack() as servers, ThreadPoolExecutor(4) as pool:
        serving = partial(twinsift.serving, "serve", "--web-only")
        urls = [servers.enter_context(serving()).url for _server in range(2)]
        token = twinsift.call("token", "admin").stdout.strip()
        bearer = {"Authorization": f"Bearer {token}"}
        assert Counter(pool.map(status, range(30))) == {200: 20, 429: 10}


def test_other_machines_are_not_served_in_plain_http(twinsift):
    assert "TWINSIFT_URL" in twinsift.refusal("serve", "--host", "0.0.0.0", "--port", 0)


def test_a_run_finishes_although_its_worker_is_killed(twinsift, tmp_path):
    twinsift.call(
        "import",
        "flats",
        write_csv(tmp_path / "in.csv", generate_listings(1000, seed=1).rows),
    )
    with twinsift.serving("serve") as server:
        ask = server.api(twinsift.call("token", "admin").stdout.strip(), "flats")
        job = f"jobs/{ask('runs/', {})['id']}/"
        wait_for(lambda: ask(job)["stage"])
        next(helper for helper in server.helpers() if "long" in helper.cmdline()).kill()
        assert ask("")["live_run"] is None
        wait_for(lambda: ask(job)["finished_at"])
        assert (ask(job)["state"], ask("")["live_run"]) == ("done", 1)
