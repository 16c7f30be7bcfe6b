"""What Leaflet makes of the pins, in a real browser."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.system.installation import write_csv

POSITIONS = {
    "south": "51.5074, -0.1278",
    "north": "51.5110, -0.1278",
    "twin": "51.5074, -0.1278",
    "east": "0, 179.99",
    "west": "0, -179.99",
    "pole": "90, 0",
    "other-pole": "-90, 10",
}


@pytest.mark.parametrize("tiles", ["", "http://127.0.0.1:9/{z}/{x}/{y}.png"])
def test_pins_are_in_sight_and_to_scale_and_only_a_setting_brings_tiles(
    twinsift, page, tmp_path, tiles
):
    rows = [
        {"id": key, "name": key, "position": at, "geo_accuracy": "100"}
        for key, at in POSITIONS.items()
    ]
    (tmp_path / "kinds.toml").write_text('[columns]\nposition = "position"')
    twinsift.call(
        "import",
        "spots",
        write_csv(tmp_path / "in.csv", rows),
        "--schema",
        tmp_path / "kinds.toml",
    )
    twinsift.environment["TWINSIFT_MAP_TILES"] = tiles
    elsewhere = []
    with twinsift.serving("serve", "--web-only") as server:
        page.route(
            lambda url: not url.startswith(server.url.rstrip("/") + "/"),
            lambda route: (
                elsewhere.append(urlsplit(route.request.url).path),
                route.abort(),
            ),
        )
        page.goto(server.printed("link:"))

        def show(left, right):
            page.goto(
                f"{server.url.rstrip('/')}/datasets/spots/clusters/why/?left_id={left}&right_id={right}"
            )
            expect(page.locator(".spot")).to_have_count(2)
            frame, spots = (
                page.locator("pin-map").bounding_box(),
                [one.bounding_box() for one in page.locator(".spot").all()],
            )
            assert all(0 < spot["x"] - frame["x"] < frame["width"] for spot in spots)
            return spots

        south, north = show("south", "north")
        assert (south["y"] - north["y"]) / page.locator(".reach").first.bounding_box()[
            "height"
        ] == pytest.approx(2, rel=0.1)
        show("east", "west")
        expect(page.locator(".leaflet-control-scale")).to_have_text(
            re.compile(r"\d00 m|[12] km")
        )
        show("pole", "other-pole")
        show("south", "twin")
        expect(page.locator(".leaflet-tooltip")).to_have_text("1, 2")
    assert bool(elsewhere) == bool(tiles)
    under_pin = {f"/{17 - up}/{65489 >> up}/{43584 >> up}.png" for up in range(5)}
    assert not tiles or under_pin & set(elsewhere)
