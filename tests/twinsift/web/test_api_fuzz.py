"""Requests that schemathesis makes up from the OpenAPI document, valid and not, never
meet a server error.
"""

from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error

from catalog.accounts import tokens
from tests.annotation.asking import ask
from tests.support import cluster_ids, say

pytestmark = pytest.mark.django_db


def operations():
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    schema.app = get_wsgi_application()
    return [result.ok() for result in schema.get_all_operations()]


@pytest.fixture
def connection_stays():
    """As under Django's own test client, or the first request would end the test's
    transaction.
    """
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


@pytest.mark.parametrize("examples", [6, pytest.param(100, marks=pytest.mark.slow)])
def test_no_request_meets_a_server_error(
    shop, alice, connection_stays, settings, examples
):
    settings.MATCH_WAIT_SECONDS = 0
    headers = {
        "Authorization": f"Bearer {tokens.issue(alice, 'fuzz')}",
        "Host": "localhost",
    }
    ask(shop, "c1 d1")
    real = {"labels": say(shop, "a1 a2", "same").pk, "jobs": shop.jobs.get().pk}
    real |= dict.fromkeys(("clusters", "merged-records"), cluster_ids(shop)["a1"])
    statuses = {
        operation.label: fuzz(operation, real, headers, examples)
        for operation in operations()
    }
    assert len(statuses) > 60
    # Or the requests might all have been turned away at the door.
    assert sum(min(seen) < 300 for seen in statuses.values()) > len(statuses) / 2


def fuzz(operation, real, headers, examples):
    seen = set()
    for mode in schemathesis.GenerationMode:

        @settings(
            derandomize=True,
            database=None,
            deadline=None,
            max_examples=examples,
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode))
        def send(case):
            if "name" in case.path_parameters:
                case.path_parameters["name"] = "shop"
            if (
                "id" in case.path_parameters
                and len(str(case.path_parameters["id"])) < 4
            ):
                case.path_parameters["id"] = real.get(operation.path.split("/")[5], 1)
            with transaction.atomic():
                response = case.call(headers=headers)
                transaction.set_rollback(True)
            case.validate_response(response, checks=[not_a_server_error])
            seen.add(response.status_code)

        # A call that takes nothing cannot be given anything wrong.
        with suppress(Unsatisfiable, SkipTest):
            send()
    return seen
