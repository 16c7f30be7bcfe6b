import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from tests.support import SHOP, cluster_ids, groups, load, work

pytestmark = pytest.mark.django_db

ROOT = "/api/v1/datasets/shop/"


def finished(api, response):
    assert response.status_code == 202
    work()
    return api.get(f"{ROOT}jobs/{response.data['id']}/").data


def test_the_whole_loop(api):
    assert api.post("/api/v1/datasets/", {"name": "shop"}).status_code == 201
    assert api.post(f"{ROOT}records/", {"records": SHOP}).data["added"] == len(SHOP)
    assert finished(api, api.post(f"{ROOT}runs/"))["state"] == "done"
    assert (
        api.get(ROOT).data["totals"]["entities"]
        == api.get(f"{ROOT}runs/").data["results"][0]["summary"]["entities"]
    )
    clusters = api.get(f"{ROOT}clusters/").data["results"]
    assert [
        [record["id"] for record in cluster["records"]] for cluster in clusters
    ] == [
        ["a1", "a2", "a3"],
        ["b1", "b2"],
    ]

    assert "no “same”" in finished(api, api.post(f"{ROOT}models/"))["message"]
    for right, label in (("a2", "same"), ("b1", "different")):
        api.post(
            f"{ROOT}labels/",
            {"left": {"id": "a1"}, "right": {"id": right}, "label": label},
        )

    finished(
        api, api.post(f"{ROOT}samples/", {"purpose": "audit", "count": 100, "seed": 1})
    )
    for task in api.post(
        f"{ROOT}tasks/lease/", {"purpose": "audit", "count": 100}
    ).data:
        assert task.pop("parts") == []
        assert set(task) == {"id", "purpose", "kind", "records"}, "an audit is blind"
        assert set(task["records"][0]) == {"id", "source", "version", "values"}
        same = len({record["id"][0] for record in task["records"]}) == 1
        assert (
            api.post(
                f"{ROOT}labels/",
                {"task": task["id"], "label": "same" if same else "different"},
            ).status_code
            == 201
        )
    report = api.get(f"{ROOT}report/").data
    assert 0.9 < report["precision"].pop("low") < 1, "a slip may hide a false merge"
    assert report["precision"] == {"estimate": 1, "high": 1, "labels": 4}
    assert report["recall"] is None

    assert finished(api, api.post(f"{ROOT}proposals/"))["state"] == "done"
    proposal = api.get(f"{ROOT}proposals/").data["results"][0]
    assert (
        api.post(f"{ROOT}proposals/{proposal['id']}/apply/").data["threshold"]
        == proposal["threshold"]
    )

    assert (
        finished(api, api.post(f"{ROOT}models/", {"then_run": True}))["state"] == "done"
    )
    assert (api.get(ROOT).data["active_model"], api.get(ROOT).data["live_run"]) == (
        1,
        2,
    )
    assert api.post(f"{ROOT}models/0/activate/").data["active_model"] is None

    exported = csv.DictReader(
        io.StringIO(api.get(f"{ROOT}export/").getvalue().decode())
    )
    assert len({row["cluster_id"] for row in exported}) == 5


def test_a_file_is_imported_and_a_bad_one_is_refused_with_its_row(api):
    def send(content):
        return api.post(
            f"{ROOT}imports/",
            {"file": SimpleUploadedFile("a.csv", content)},
            format="multipart",
        )

    assert send(b"id;title\n1;Lamp\n").data["added"] == 1
    refused = send(b"id;title\n2;Lamp\n2;Desk\n")
    assert (refused.status_code, refused.data["detail"][:20]) == (
        400,
        "Row 3 repeats the id",
    )


def test_ids_beyond_a_double_stay_apart(api):
    ids = ["9007199254740992", "9007199254740993", "1"]
    dataset = load([{"id": key, "title": f"Thing {key}"} for key in ids])
    label = api.post(
        f"{ROOT}labels/",
        {"left": {"id": ids[1]}, "right": {"id": "1"}, "label": "same"},
    ).json()
    assert {record["id"] for record in label["groups"][0]} == {ids[1], "1"}
    assert groups(dataset) == {f"1 {ids[1]}"}
    [record] = api.get(f"{ROOT}records/", {"id": ids[0]}).json()["results"]
    assert (record["id"], record["cluster_id"]) == (
        ids[0],
        str(cluster_ids(dataset)[ids[0]]),
    )


def test_lists_are_paged(api, shop):
    first = api.get(f"{ROOT}records/", {"page_size": 5}).data
    second = api.get(first["next"]).data
    assert (first["count"], len(second["results"]), second["next"]) == (8, 3, None)


def test_clusters_are_corrected_and_an_absorbed_id_redirects(api, shop):
    ids = cluster_ids(shop)
    parts = [[{"id": "a1"}, {"id": "a2"}], [{"id": "a3"}]]
    assert (
        api.post(
            f"{ROOT}clusters/{ids['a1']}/split/", {"groups": parts, "stamp": "old"}
        ).status_code
        == 400
    )
    split = api.post(f"{ROOT}clusters/{ids['a1']}/split/", {"groups": parts}).data
    api.post(f"{ROOT}clusters/{ids['b1']}/merge/", {"other": str(ids["c1"])})
    assert groups(shop) == {"a1 a2", "b1 b2 c1"}
    assert api.get(f"{ROOT}clusters/{ids['c1']}/", follow=True).data["id"] == str(
        ids["b1"]
    )

    assert api.post(f"{ROOT}labels/{split['id']}/undo/").data["retracted_at"]
    assert api.get(f"{ROOT}clusters/", {"confirmed": "true"}).data["count"] == 1
    api.post(f"{ROOT}clusters/{ids['a1']}/confirm/")
    assert api.get(f"{ROOT}clusters/", {"confirmed": "true"}).data["count"] == 2
    assert [label["label"] for label in api.get(f"{ROOT}labels/").data["results"]] == [
        "split",
        "merge",
        "confirm",
    ]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("post", "labels/", {"label": "same"}, 400),
        ("post", "labels/", {"label": "same", "task": "t-0"}, 404),
        (
            "post",
            "labels/",
            {"label": "same", "left": {"id": "a1"}, "right": {"id": "a1"}},
            400,
        ),
        (
            "post",
            "records/",
            {"records": [{"id": "1", "source": "s", "title": "nul\0"}]},
            400,
        ),
        ("post", "samples/", {"purpose": "review", "count": 5}, 400),
        ("post", f"clusters/{10**30}/confirm/", {}, 400),
        ("get", f"clusters/{10**30}/", {}, 404),
        ("get", "export/?type=exe", {}, 400),
        ("patch", "", {"threshold": 2}, 400),
        ("patch", "", {"threshold": "nan"}, 400),
        ("patch", "", {"kinds": {"title": "colour"}}, 400),
        ("post", "records/", {"records": [{"title": "x" * 3_000_000}]}, 413),
        ("post", "models/7/activate/", {}, 400),
    ],
)
def test_bad_requests_are_refused(api, method, path, body, status):
    load(SHOP)
    assert getattr(api, method)(ROOT + path, body).status_code == status


def test_the_openapi_document_is_valid_and_complete(api, tmp_path):
    call_command(
        "spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml"
    )
    paths = api.get("/api/v1/schema/?format=json").json()["paths"]
    for resource in ("records", "runs", "clusters", "tasks", "labels", "report"):
        assert f"/api/v1/datasets/{{name}}/{resource}/" in paths
