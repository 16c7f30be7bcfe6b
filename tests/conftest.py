"""A fixed cast: `alice` is an admin, `bob` has no role yet, `api` is Alice's program,
`shop` is a matched dataset.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import translation
from rest_framework.test import APIClient

from catalog.accounts import tokens
from tests import support
from tests.support import SHOP, load


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that use the database, so that `-m database` can repeat them on
    PostgreSQL.
    """
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(
            item.fixturenames
        ):
            item.add_marker("database")


@pytest.fixture(autouse=True)
def _english():
    """A request leaves its language active in the thread."""
    yield
    translation.deactivate()


@pytest.fixture
def alice(django_user_model):
    return django_user_model.objects.create_user("alice", is_superuser=True)


@pytest.fixture
def bob(django_user_model):
    return django_user_model.objects.create_user("bob")


@pytest.fixture
def pages(client, alice):
    client.force_login(alice)
    return client


@pytest.fixture
def api(alice):
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {tokens.issue(alice, 'tests')}")
    return client


@pytest.fixture
def shop(db):
    dataset = support.load(support.SHOP, name="shop")
    support.run(dataset)
    return dataset


@pytest.fixture
def kafka(settings):
    from benchmarks.mock_kafka import MockKafka

    cluster = MockKafka()
    settings.KAFKA_BROKERS, settings.KAFKA_CONFIG = cluster.brokers, ""
    yield cluster
    cluster.close()


@pytest.fixture
def dataset(db):
    return load(SHOP)


@pytest.fixture
def carol(django_user_model):
    return django_user_model.objects.create_user("carol")


@pytest.fixture
def webhook():
    """Our own server, which keeps what is posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posted.append(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posted, server.status, server.url = (
            [],
            204,
            f"http://127.0.0.1:{server.server_port}/hook",
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
