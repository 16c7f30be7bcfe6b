"""Twinsift's daily pipeline through its REST API: a DAG for each dataset in
TWINSIFT_DATASETS.

Needs the HTTP provider, and an HTTP connection `twinsift` whose password is a lead's
API token.
"""

import os
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Connection, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

CONNECTION = "twinsift"
# `match` finds candidates, scores, groups and publishes. It is one job, so that its
# result goes live all at once.
STEPS = {"load": "inbox/", "match": "runs/", "report": "daily-reports/"}
POKE_SECONDS = float(os.environ.get("TWINSIFT_POKE_SECONDS", "30"))
LONGEST_STEP = timedelta(hours=12)


def call(method: str, dataset: str, path: str) -> dict[str, Any]:
    connection = Connection.get(CONNECTION)
    if (
        connection.conn_type == "https"
        and connection.schema != "https"
        and "://" not in (connection.host or "")
    ):
        # The hook ignores the connection's type, and would send the token in the clear.
        raise AirflowFailException(
            "For TLS, write the connection as http://:TOKEN@HOST:PORT/https."
        )
    reply = HttpHook(method, CONNECTION).run(
        f"api/v1/datasets/{quote(dataset)}/{path}",
        extra_options={"timeout": 60, "check_response": False},
        headers={"Authorization": f"Bearer {connection.password}"},
    )
    if 400 <= reply.status_code < 500:  # trying again would not help
        raise AirflowFailException(
            f"Twinsift answers {reply.status_code} to {path}: {reply.text[:500]}"
        )
    reply.raise_for_status()
    return reply.json()


# A step follows one that failed, since the report is what tells people.
@task(trigger_rule="all_done")
def start(dataset: str, step: str) -> str:
    if step == "match" and not call("GET", dataset, "pipeline/")["needs_run"]:
        raise AirflowSkipException("Nothing has changed since the live run.")
    return call("POST", dataset, STEPS[step])["id"]


@task.sensor(mode="reschedule", poke_interval=POKE_SECONDS, timeout=LONGEST_STEP)
def wait(dataset: str, job_id: str) -> bool:
    job = call("GET", dataset, f"jobs/{job_id}/")
    print(job["state"], job["message"] or job["stage"])
    if job["state"] in ("failed", "cancelled"):
        raise AirflowFailException(f"Job {job_id} is {job['state']}: {job['message']}")
    return job["state"] == "done"


for name in os.environ.get("TWINSIFT_DATASETS", "").replace(",", " ").split():
    with DAG(
        f"twinsift_{name}",
        schedule="0 3 * * *",
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        is_paused_upon_creation=False,
        max_active_runs=1,
        default_args={"retries": 3, "retry_delay": timedelta(minutes=2)},
        doc_md=__doc__,
        tags=["twinsift"],
    ):
        ends: list[Any] = []
        for step in STEPS:
            started = start.override(task_id=f"start_{step}")(name, step)
            ends[-1:] >> started
            ends.append(wait.override(task_id=step)(name, started))
        # Airflow judges a run by its last tasks, and the report alone would hide a step
        # that failed.
        ends >> EmptyOperator(task_id="outcome", trigger_rule="none_failed")
