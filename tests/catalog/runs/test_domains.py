"""Photos, positions, aliases, the master list and flags, as runs use them."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotation import queue
from annotation.answers import undoing
from annotation.corrections import master_list
from annotation.models import Purpose
from catalog import datasets, records
from catalog.display import side_by_side
from catalog.errors import Refusal
from catalog.exporting import export_table
from catalog.runs import overview
from catalog.runs.findings import findings
from tests import support
from tests.support import author, cluster_ids, groups, load, pks, rows, run, say, work

pytestmark = pytest.mark.django_db

HOTELS = rows("""\
id,source,name,latitude,longitude
m1,master,Hotel Zelenka,50.0801,14.4201
m2,master,Pension Vodnar,50.0950,14.4010
o1,tours,Zelenka,50.0801,14.4202
o2,tours,Camping Borovice,50.0600,14.4600
""")


def jpeg():
    noise = np.random.default_rng(1).integers(0, 255, (12, 16, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((320, 240), Image.Resampling.BICUBIC).save(
        file := io.BytesIO(), "JPEG"
    )
    return file.getvalue()


@pytest.fixture
def site():
    """A server on loopback that answers with `site.reply`, or with an error while that
    is None.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200 if server.reply else 503)
            self.end_headers()
            self.wfile.write(server.reply or b"")

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.reply, server.requests, server.url = (
            None,
            0,
            f"http://127.0.0.1:{server.server_port}",
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def notes(dataset):
    run(dataset)
    return dataset.live_run.summary["notes"]


def test_an_uploaded_archive_of_photos_is_matched_and_shown(pages):
    dataset = load(
        rows("id,title,photos\n1,Lamp,a/1.jpg\n2,Light,b.jpg\n3,Desk,gone.jpg\n")
    )
    assert notes(dataset)["photos"]["missing"] == 3
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("a/1.jpg", jpeg())
        files.writestr("b.jpg", jpeg())
    pages.post(
        "/datasets/shop/photos/",
        {"file": SimpleUploadedFile("p.zip", archive.getvalue())},
    )
    work()
    dataset.refresh_from_db()
    assert (
        dataset.live_run.summary["notes"]["photos"].items()
        >= {"read": 2, "pictures": 1, "missing": 1}.items()
    )

    assert "photo/?of=a%2F1.jpg" in pages.get("/datasets/shop/clusters/1/").text
    assert Image.open(
        io.BytesIO(pages.get("/datasets/shop/photo/?of=a/1.jpg").getvalue())
    ).size == (320, 240)
    assert pages.get("/datasets/shop/photo/?of=../../../secret-key").status_code == 404


def test_photos_are_fetched_only_when_allowed_and_a_dead_one_is_tried_again(
    site, settings, pages
):
    dataset = load([{"id": "1", "title": "Lamp", "photos": f"{site.url}/1.jpg"}])
    assert notes(dataset)["photos"]["not_fetched"] == 1
    datasets.configure(dataset, fetch_photos=True)
    assert (
        pages.get("/datasets/shop/photo/", {"of": f"{site.url}/1.jpg"}).status_code
        == 404
    )
    assert (notes(dataset)["photos"]["refused"], site.requests) == (1, 0)

    settings.ALLOW_PRIVATE_PHOTOS = True
    assert notes(dataset)["photos"]["missing"] == 1
    site.reply = jpeg()
    assert notes(dataset)["photos"]["read"] == 1
    asked = site.requests
    run(dataset)
    assert (site.requests, overview.needs_run(dataset, dataset.live_run)) == (
        asked,
        False,
    )


def test_geocoding_is_off_until_it_has_a_server_and_survives_an_outage(site, settings):
    dataset = load(
        [
            *HOTELS,
            {
                "id": "o3",
                "source": "tours",
                "name": "Vodnar",
                "address": "Pod Hradem 4",
            },
        ],
        preset="places",
    )
    with pytest.raises(Refusal, match="TWINSIFT_GEOCODER_URL"):
        datasets.configure(dataset, geocode=True)
    settings.GEOCODER_URL, settings.GEOCODER_DELAY = site.url, 0
    datasets.configure(dataset, geocode=True)
    assert notes(dataset)["geocoding"]["failed"] == 1
    site.reply = json.dumps(
        [{"lat": "50.0950", "lon": "14.4010", "display_name": "Pod Hradem 4"}]
    ).encode()
    assert notes(dataset)["geocoding"]["found"] == 1
    assert "m2 o3" in groups(dataset)
    asked, both = site.requests, records.current_versions(support.pks(dataset, "m2 o3"))
    stated, found = side_by_side.lay_out(dataset, [both[pk] for pk in sorted(both)])[
        "map"
    ].pins.values()
    assert (stated.is_geocoded, found.is_geocoded, site.requests) == (
        False,
        True,
        asked,
    )
    assert "mlat=50.095000&mlon=14.401000" in found.link


def test_a_new_place_is_added_to_the_master_list():
    dataset = load(HOTELS, preset="places", reference="master")
    run(dataset)
    assert overview.master_list(dataset) == {"assigned": 1, "new": 1}
    with pytest.raises(Refusal, match="no record of the master list"):
        master_list.add(dataset, author(), cluster_ids(dataset)["o1"])
    number = cluster_ids(dataset)["o2"]
    added = master_list.add(dataset, author(), number)
    load(HOTELS, replace_source=True)
    run(dataset)
    assert (overview.master_list(dataset), cluster_ids(dataset)["o2"]) == (
        {"assigned": 2, "new": 0},
        number,
    )
    undoing.undo(dataset, added, None)
    assert (overview.master_list(dataset), cluster_ids(dataset)["o2"]) == (
        {"assigned": 1, "new": 1},
        number,
    )


def test_a_confirmed_match_teaches_an_alias_but_an_audits_answer_does_not_yet():
    renamed = {"name": "Krystal Palace", "latitude": "50.0950", "longitude": "14.4010"}
    dataset = load(
        [
            *HOTELS,
            {"id": "r1", "source": "tours", **renamed},
            {"id": "r2", "source": "trips", **renamed},
        ],
        preset="places",
    )
    run(dataset)
    untaught = dataset.live_run.evidence
    [task] = queue.add(dataset, Purpose.AUDIT, [tuple(pks(dataset, "m2 r1"))])
    support.answer(dataset, author(), task, "same")
    run(dataset)
    assert dataset.live_run.evidence == untaught

    say(dataset, "m2 r1", "same")
    run(dataset)
    assert dataset.live_run.evidence != untaught
    assert "m2 r1 r2" in groups(dataset)

    replacement = [{"id": "r3", "source": "tours", **renamed}]
    run(load(replacement, replace_source=True, force=True))
    assert "m2 r2 r3" in groups(dataset)


def test_stop_words_are_edited_on_the_settings_page(pages):
    dataset = load(HOTELS, preset="places")
    form = pages.get("/datasets/shop/settings/").context["form"]
    assert "hotel" in form.initial["stop_words"]
    pages.post(
        "/datasets/shop/settings/", {**form.initial, "stop_words": "camping,\npension"}
    )
    dataset.refresh_from_db()
    assert dataset.matcher_settings.options == {"stop_words": ["camping", "pension"]}


def test_keys_flags_and_idle_columns_are_reported_and_flagged_records_exported():
    stub = {"title": "Service unavailable", "description": "Please slow down."}
    stubs = [
        {"id": f"x{n}", "url": f"https://a.example/{n}", **stub} for n in range(40)
    ]
    twins = [
        {
            "id": key,
            "url": f"https://a.example/lamp?utm_source={key}",
            "title": "Lamp",
            "note": "",
        }
        for key in "ab"
    ]
    dataset = load(twins + stubs, preset="products")
    run(dataset)
    found = {finding.subject: finding.value for finding in findings(dataset.live_run)}
    assert found["Duplicates caught by the canonical URL"] == 1
    assert found["Throttling pages, to fetch again"] == 40
    assert found["Column note"] == "Empty in every row"
    assert {row[0] for row in export_table(dataset, "refetch")[1]} == {
        stub["id"] for stub in stubs
    }


def test_a_rescaled_source_is_shown_and_can_be_switched_off(pages):
    tracks = [(f"track {n}", 100 + 5 * n) for n in range(40)]
    units = (("seconds", 1), ("milliseconds", 1000))
    run(
        shop := load(
            [
                {"id": f"{s}{n}", "source": s, "name": n, "length": str(x * u)}
                for s, u in units
                for n, x in tracks
            ]
        )
    )
    assert (
        "Column length of seconds seems to be in another unit"
        in pages.get("/datasets/shop/").text
    )
    form = pages.get("/datasets/shop/settings/").context["form"]
    pages.post("/datasets/shop/settings/", {**form.initial, "keep_units": "on"})
    work()
    shop.refresh_from_db()
    assert (shop.generation, "another unit" in pages.get("/datasets/shop/").text) == (
        2,
        False,
    )
