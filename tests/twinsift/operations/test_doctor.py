import json
import os
import shutil
import subprocess
import sys

import httpx
import pytest
from django.db.migrations.recorder import MigrationRecorder

from catalog import erasures, processes
from catalog.accounts import tokens
from catalog.runs import index
from dedup_engine.errors import EngineError
from evaluation.models import Watch
from tests.twinsift.operations.support import closed_port, new_database
from twinsift.operations import heartbeats
from twinsift.operations.doctor import examine
from twinsift.operations.doctor.findings import Level
from twinsift.streaming import streams
from twinsift.streaming.topics import Topics


@pytest.fixture
def complaints(shop, inbox):
    """What the doctor says beyond `ok`, of an installation that is in order to begin
    with.
    """
    for role in ("long worker", "short worker", "scheduler"):
        heartbeats.note(role)
    return lambda: {
        f"{one.level} {one.subject}": one.detail
        for one in examine()
        if one.level != Level.OK
    }


def test_a_sound_installation_has_no_complaint(complaints):
    assert complaints() == {}


def test_each_mistake_is_named(complaints, shop, inbox, monkeypatch):
    monkeypatch.setenv("TWINSIFT_DAYLY_AT", "04:00")
    heartbeats.Heartbeat.objects.filter(role="long worker").delete()
    shutil.rmtree(shop.live_run.folder)
    inbox.rename(inbox.with_name("shoop"))
    found = complaints()
    assert "Did you mean TWINSIFT_DAILY_AT?" in found.pop("warning Settings")
    assert "twinsift worker --queue long" in found.pop("fault Processes")
    assert "runs/1 is missing" in found.pop("fault Datasets")
    assert "'shoop' is never loaded" in found.pop("warning Inbox")
    assert found == {}
    Watch.objects.create(dataset=shop, emails="lead@example.org")
    assert "TWINSIFT_SMTP_URL is not set" in complaints()["fault Datasets"]


def test_a_database_of_another_version_is_named(complaints):
    MigrationRecorder.Migration.objects.filter(app="operations").delete()
    assert "earlier version" in complaints()["warning Database"]
    MigrationRecorder.Migration.objects.create(app="catalog", name="9999_future")
    assert "later version" in complaints()["fault Database"]


def test_a_stream_needs_its_topics_and_its_process(complaints, shop, kafka):
    stream = streams.turn_on(shop)
    found = complaints()
    assert "twinsift.shop.records" in found["fault Kafka"]
    assert "twinsift stream" in found["fault Processes"]
    Topics().make(stream)
    heartbeats.note("stream")
    assert "twinsift matcher" in complaints()["fault Processes"]
    heartbeats.note("matcher")
    assert list(complaints()) == ["warning Kafka"]  # the mock has no configurations


def findings(twinsift, status):
    done = twinsift.attempt("doctor", "--json")
    assert done.returncode == status, done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    return {
        one["subject"]: one["detail"]
        for one in json.loads(done.stdout)
        if one["level"] == "fault"
    }


def test_the_command_names_every_server_that_is_unreachable_and_no_password(twinsift):
    with closed_port() as port:
        where = f"me:hunter2@127.0.0.1:{port}"
        schemes = {
            "DATABASE_URL": "postgresql",
            "REDIS_URL": "redis",
            "QDRANT_URL": "http",
            "TWINSIFT_SMTP_URL": "smtp",
        }
        twinsift.environment |= {
            variable: f"{scheme}://{where}/0" for variable, scheme in schemes.items()
        }
        faults = findings(twinsift, 1)
    assert len(faults) == len(schemes)
    assert all(variable in str(faults) for variable in schemes)


@pytest.mark.slow
def test_a_bad_setting_is_refused_and_silent_brokers_are_named(twinsift):
    for variable in (
        "TWINSIFT_DAILY_AT",
        "TWINSIFT_LOG_FORMAT",
        "TWINSIFT_INBOX_QUIET_SECONDS",
    ):
        twinsift.environment[variable] = "soon"
        assert f"{variable} must be" in twinsift.refusal("doctor")
        del twinsift.environment[variable]
    twinsift.call("datasets")
    with closed_port() as port:
        twinsift.environment["KAFKA_BROKERS"] = f"127.0.0.1:{port}"
        assert "KAFKA_BROKERS cannot be reached" in findings(twinsift, 1)["Kafka"]


@pytest.mark.slow
@pytest.mark.services
def test_real_servers_pass_and_a_wrong_encoding_does_not(twinsift):
    twinsift.environment["REDIS_URL"] = os.environ["REDIS_URL"]
    with new_database() as twinsift.environment["DATABASE_URL"]:
        assert findings(twinsift, 0) == {}
    with new_database(
        "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"
    ) as twinsift.environment["DATABASE_URL"]:
        assert "LATIN1" in findings(twinsift, 1)["Database"]


def test_a_dead_job_is_named_and_holds_up_nothing(complaints, shop):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        holder = processes.this_process() | {"pid": dead.pid}
    shop.jobs.create(
        kind="run", queue="long", state="running", holder=holder, attended=True
    )
    assert "(run) has died" in complaints()["warning Datasets"]
    erasures.delete_dataset(shop)
    assert not shop.folder.exists()


def test_a_token_that_will_soon_expire_is_named(complaints, alice):
    tokens.issue(alice, "crawler")
    assert complaints() == {}
    tokens.issue(alice, "airflow", days=3)
    assert "'airflow' of alice expires" in complaints()["warning Tokens"]


def test_qdrant_is_looked_for_where_the_matcher_does(shop, settings, monkeypatch):
    def send(_client, request, **_options):
        asked.append(request.url.netloc)
        return httpx.Response(403, request=request)

    asked, settings.QDRANT_URL = [], "https://qdrant.test"
    monkeypatch.setattr(httpx.Client, "send", send)
    assert any("QDRANT_API_KEY" in one.detail for one in examine())
    with pytest.raises(EngineError):
        index.of_full_runs(shop, "long").exists()
    assert asked == [b"qdrant.test"] * 2
