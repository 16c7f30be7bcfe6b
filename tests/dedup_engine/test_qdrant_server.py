"""The real REST client, on a transport that gives prepared answers."""

import httpx
import pytest
from qdrant_client import QdrantClient

from dedup_engine.candidates import server
from dedup_engine.candidates.server import ServerIndex
from dedup_engine.errors import IndexUnavailable


def answering(*answers):
    waiting = iter(answers)
    transport = httpx.MockTransport(lambda _request: next(waiting))
    return ServerIndex(
        QdrantClient(
            url="http://qdrant.invalid", transport=transport, check_compatibility=False
        ),
        "shop",
    )


def refusal(status, error, **headers):
    return httpx.Response(status, headers=headers, json={"status": {"error": error}})


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(server.time, "sleep", (taken := []).append)
    return taken


def test_deleting_no_points_asks_nothing_of_a_server_that_would_refuse_it():
    index = answering(refusal(400, "Bad request: Empty update request"))
    index.delete([])
    with pytest.raises(IndexUnavailable, match="400"):
        index.delete([1])


@pytest.mark.parametrize(
    ("asked", "pause"),
    [("30", 30), ("3600", 60), ("Fri, 01 Jan 2027 00:00:00 GMT", 0.25)],
)
def test_a_rate_limit_is_waited_out(pauses, asked, pause):
    counted = httpx.Response(200, json={"result": {"count": 7}})
    assert (
        answering(
            refusal(429, "Rate limiting exceeded", **{"Retry-After": asked}), counted
        ).count()
        == 7
    )
    assert pauses == [pause]


def test_a_page_in_place_of_an_answer_is_an_outage():
    with pytest.raises(IndexUnavailable, match="not JSON"):
        answering(httpx.Response(200, text="<html>Sign in</html>")).exists()
