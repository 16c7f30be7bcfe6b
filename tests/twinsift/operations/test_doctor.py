import json
import os
import shutil

import pytest
from django.db.migrations.recorder import MigrationRecorder

from evaluation.models import Watch
from tests.twinsift.operations.support import closed_port, new_database
from twinsift.operations import heartbeats
from twinsift.operations.doctor import Level, examine
from twinsift.streaming import clients, streams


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
    clients.check_topics(clients.producer(), streams.topics(stream))
    heartbeats.note("stream")
    assert "twinsift matcher" in complaints()["fault Processes"]
    heartbeats.note("matcher")
    assert complaints() == {}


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
