"""`airflow dags test` against a real server.

Airflow has an environment of its own, whose bin/ is on PATH.
"""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import SHOP
from tests.system.installation import PATIENCE, write_csv
from tests.twinsift.operations.support import obstruct_runs, program

pytestmark = pytest.mark.slow


def test_the_dag_does_a_day_skips_a_needless_run_and_fails_with_a_step(
    twinsift, tmp_path
):
    def airflow(*words):
        command = [program("airflow"), *words]
        return subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )

    def day(token, scheme="http"):
        environment["AIRFLOW_CONN_TWINSIFT"] = (
            f"{scheme}://:{token}@{urlsplit(server.url).netloc}?X-Forwarded-Proto=https"
        )
        before, done = ask("jobs/")["count"], airflow("dags", "test", "twinsift_shop")
        print(output := done.stdout + done.stderr)
        assert token not in output
        jobs = sorted(ask("jobs/")["results"], key=lambda job: int(job["id"]))[before:]
        return (
            done.returncode,
            [f"{job['kind']} {job['state']}" for job in jobs],
            output,
        )

    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(Path(__file__).parents[2] / "deploy/airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "TWINSIFT_DATASETS": "shop,other",
        "TWINSIFT_POKE_SECONDS": "1",
    }
    assert airflow("db", "migrate").returncode == 0
    assert airflow("dags", "reserialize").returncode == 0
    with closing(sqlite3.connect(tmp_path / "airflow/airflow.db")) as database:
        paused = dict(database.execute("SELECT dag_id, is_paused FROM dag"))
    assert paused == {"twinsift_shop": False, "twinsift_other": False}
    # As under Compose, where it calls from behind the proxy.
    twinsift.environment |= {
        "TWINSIFT_DAILY_AT": "off",
        "TWINSIFT_URL": "https://twinsift.test",
    }
    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP[:4]))
    twinsift.call("user", "airflow")
    twinsift.call("role", "shop", "airflow", "lead")
    (inbox := twinsift.home / "inbox/shop").mkdir(parents=True)
    write_csv(inbox / "monday.csv", SHOP)
    with twinsift.serving("serve") as server:
        ask = server.api(
            token := twinsift.call("token", "airflow").stdout.strip(), "shop"
        )
        assert day(token)[:2] == (0, ["load done", "run done", "report done"])
        assert ask("daily-reports/")["results"][0]["content"]["totals"]["entities"] == 5
        assert day(token)[:2] == (0, ["load done", "report done"])

        write_csv(inbox / "tuesday.csv", [SHOP[0] | {"price": "41"}])
        obstruct_runs(twinsift)
        assert day(token)[:2] == (1, ["load done", "run failed", "report done"])

        status, jobs, output = day("a-wrong-token")
        assert (status, jobs, "Twinsift answers 401" in output) == (1, [], True)

        # Which Airflow's hook would reach over plain HTTP.
        status, jobs, output = day(token, "https")
        assert (status, jobs, "For TLS" in output) == (1, [], True)
