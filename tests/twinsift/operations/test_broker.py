"""What Celery and kombu make of our settings."""

import ssl

import pytest
from kombu import Connection

from twinsift.celery import app
from twinsift.settings import backends


@pytest.fixture
def connection(monkeypatch, tmp_path):
    def connection(redis_url="", folder=tmp_path):
        monkeypatch.setenv("REDIS_URL", redis_url)
        url, options = backends.broker(folder / "broker.sqlite3", "key")
        return Connection(url, transport_options=options)

    return connection


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://host/0", False),
        ("rediss://host/0", {"ssl_cert_reqs": ssl.CERT_REQUIRED}),
        (
            "rediss://host/0?ssl_ca_certs=/ca.pem",
            {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_ca_certs": "/ca.pem"},
        ),
        ("rediss://host/0?ssl_cert_reqs=none", {"ssl_cert_reqs": ssl.CERT_NONE}),
    ],
)
def test_the_certificate_of_redis_is_checked_unless_the_address_says_not_to(
    connection, url, expected
):
    assert connection(url).ssl == expected


def test_a_silent_redis_is_not_waited_for_without_end(connection):
    assert connection("redis://host/0").transport_options["socket_timeout"] == 5


def test_workers_never_give_up_on_the_broker():
    assert app.conf.broker_connection_max_retries is None


@pytest.mark.parametrize("name", ["why?", "this;that", "my%20data", "мои данные"])
def test_the_broker_file_is_in_the_data_folder_whatever_its_name(
    connection, tmp_path, name
):
    (folder := tmp_path / name).mkdir()
    with connection(folder=folder) as broker:
        broker.default_channel.queue_declare("short")
    assert (folder / "broker.sqlite3").exists()
