"""Against a loopback server that answers as Nominatim's manual describes /search and
its JSON output.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest
from geopy.extra.rate_limiter import RateLimiter

from dedup_engine.pipeline import gather_evidence
from dedup_engine.presets.places.columns import ACCURACY_COLUMN
from dedup_engine.presets.places.geocoding import (
    MOST_FAILURES,
    GeocoderSettings,
    add_positions,
)
from tests.dedup_engine.presets.places.support import place, prepared


def result(latitude, longitude, half_side):
    box = (
        latitude - half_side,
        latitude + half_side,
        longitude - half_side,
        longitude + half_side,
    )
    texts = {
        "lat": str(latitude),
        "lon": str(longitude),
        "boundingbox": list(map(str, box)),
    }
    return {
        "place_id": 1,
        "osm_type": "node",
        "display_name": "Somewhere",
        "importance": 0.4,
        **texts,
    }


KNOWN = {
    "12 Quay Street, Saltbury": result(35.0001, 18.25, 0.00005),
    "Fernhurst": result(35.5, 18.5, 0.03),
}
ROWS = [
    place("a1", "Zarela Cove", 0, address="1 Dune Road", city="Saltbury"),
    place("b1", "Zarela Cove", address="12 Quay Street", city="Saltbury"),
    place("b2", "Heron Lodge", address="N/A", city="Fernhurst"),
    place("b3", "Otter Camp", address="9 Lost Lane", city="Nowhere"),
    place("b4", "Wren House"),
    place(
        "c1",
        "Zarela Cove",
        address="12  Quay Street",
        city="Saltbury",
        latitude="0",
        longitude="0",
    ),
]


class Nominatim(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        self.server.asked.append(query["q"][0])
        self.server.agent = self.headers["User-Agent"]
        found = [KNOWN[text] for text in query["q"] if text in KNOWN]
        proper = url.path == "/osm/search" and query["format"] == ["json"]
        status, body = self.server.fault or (200 if proper else 404, json.dumps(found))
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Nominatim) as server:
        server.asked, server.fault = [], None
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def geocode(server, tmp_path):
    def geocode(
        rows=ROWS, cache=tmp_path / "cache", progress=lambda *_: None, **changes
    ):
        options = {
            "url": f"http://127.0.0.1:{server.server_port}/osm/",
            "user_agent": "tests",
            "min_delay": 0,
        }
        return add_positions(
            *prepared(rows),
            geocoder=GeocoderSettings(**options | changes),
            cache=cache,
            progress=progress,
        )

    return geocode


def test_missing_positions_are_filled_with_the_reported_accuracy(geocode, server):
    table, _, notes = geocode()
    assert table.columns["latitude"] == [
        "35.000000",
        "35.0001000",
        "35.5000000",
        "",
        "",
        "35.0001000",
    ]
    own, house, town, *_ = table.columns["geo_accuracy"]
    assert (own, house) == ("", "20")
    assert int(town) == pytest.approx(4300, abs=50)
    assert notes == {"found": 3, "not_found": 1, "failed": 0, "requests": 3}
    assert server.agent == "tests"


def test_a_table_with_no_position_column_gains_one_that_the_preset_reads(
    geocode, tmp_path
):
    table, settings, _ = geocode([ROWS[1], {**ROWS[1], "id": "b9"}])
    assert (
        gather_evidence(table, settings, workspace=tmp_path).column("place: distance")[
            0
        ]
        > 2
    )


def test_answers_and_misses_are_cached(geocode, server):
    first, second = geocode(), geocode()
    assert second[0] == first[0]
    assert (len(server.asked), second[2]["requests"]) == (3, 0)


@pytest.mark.parametrize(
    "fault",
    [(503, "down"), (403, "blocked"), (200, "<html>"), (200, '[{"place_id": 1}]')],
)
def test_an_outage_fails_nothing_and_is_not_cached(geocode, server, fault):
    server.fault = fault
    rows = [*ROWS, *(place(f"d{n}", "Inn", address=f"{n} Far Road") for n in range(10))]
    table, _, notes = geocode(rows)
    assert table == prepared(rows)[0]
    assert (notes["failed"], len(server.asked)) == (14, MOST_FAILURES)
    assert "did not answer" in notes["warning"]
    server.fault = None
    assert geocode(rows)[2]["found"] == 3


def test_a_server_that_says_too_many_requests_is_left_alone(geocode, server):
    server.fault = 429, ""
    assert geocode()[2]["requests"] == 1


def test_requests_are_spaced_out(geocode, monkeypatch):
    waits = []
    monkeypatch.setattr(RateLimiter, "_clock", lambda self: sum(waits))
    monkeypatch.setattr(
        RateLimiter, "_sleep", lambda self, seconds: waits.append(seconds)
    )
    geocode(min_delay=7)
    assert waits == [7, 7]


def test_a_cancelled_run_keeps_the_answers_it_got(geocode):
    def cancel(stage, fraction):
        if fraction:
            raise ValueError(stage)

    with pytest.raises(ValueError, match="geocoding"):
        geocode(progress=cancel)
    assert geocode()[2]["requests"] == 2


def test_a_wrong_setting_is_a_warning(geocode, server, tmp_path):
    (tmp_path / "file").touch()
    assert "not set up" in geocode(url="")[2]["warning"]
    assert "cache" in geocode(cache=tmp_path / "file")[2]["warning"]
    assert server.asked == []


@pytest.mark.parametrize(
    ("rank", "metres"), [(8, 50_000), (16, 15_000), (18, 4000), (26, 200), (30, 20)]
)
def test_a_place_with_the_box_of_a_point_is_as_vague_as_its_rank(
    geocode, server, rank, metres
):
    server.fault = 200, json.dumps([result(35.5, 18.5, 0.00005) | {"place_rank": rank}])
    assert geocode()[0].columns[ACCURACY_COLUMN][2] == str(metres)
