"""Whatever is typed into an address or a form of the workbench, the answer is never a
server error.
"""

import json
import re

import pytest
from django.db import transaction

from annotation.urls import urlpatterns
from tests.annotation.asking import LABELS, ask, give
from tests.support import cluster_ids

pytestmark = pytest.mark.django_db
ODD = ["", "\0", "-1", "9" * 30, "²", "nan", "0001-01-01", "9999-12-31"]
FIELDS = (
    "q by page purpose upto have keep stamp other_stamp type verdict comment first "
    "last newest overlap_share"
)


@pytest.fixture
def task(shop, bob):
    [task] = ask(shop, "c1 d1")
    give(shop, bob, task, "unsure")
    return task


def status(send, *request):
    with transaction.atomic():
        code = send(*request).status_code
        transaction.set_rollback(True)
    return code


@pytest.mark.parametrize("odd", ODD)
def test_pages(shop, task, pages, odd):
    ids = {
        "number": cluster_ids(shop)["a1"],
        "other": cluster_ids(shop)["b1"],
        "record": shop.records.get(key="a1").pk,
    }
    ids |= {
        "judgement_id": shop.judgements.get().pk,
        "retraction_id": 1,
        "token": task.token,
    }
    given = {
        **dict.fromkeys([*FIELDS.split(), f"group-{ids['record']}"], odd),
        "person": "bob",
    }
    for route in (str(pattern.pattern) for pattern in urlpatterns):
        pattern = re.sub(r"<\w+:(\w+)>", r"{\1}", route)
        for address in {pattern.format(**ids | {name: odd}) for name in ids}:
            for send in (pages.get, pages.post):
                assert status(send, f"/datasets/shop/{address}", given) < 500, address


@pytest.mark.parametrize(
    "field",
    [
        "task",
        "label",
        "request_id",
        "versions",
        "grouping",
        "matches",
        "comment",
        "seconds",
        "change",
        "left",
    ],
)
def test_labels(task, api, field):
    for odd in [
        *ODD,
        None,
        10**30,
        [],
        [10**30, 10**30],
        [None],
        {"id": "\0"},
        [{"id": "a1"}],
        "\ud800",
    ]:
        for label in ("same", "split", "matches"):
            body = json.dumps({"task": task.token, "label": label, field: odd})
            assert (
                status(api.generic, "POST", LABELS, body, "application/json") < 500
            ), body
