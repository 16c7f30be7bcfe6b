"""Previews, mappings, rules and undo, on the pages and in the API."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.models import Dataset
from tests.support import SHOP, THEIRS, load, rows, run
from tests.twinsift.web.test_pages import upload

pytestmark = pytest.mark.django_db
API = "/api/v1/datasets/shop/"
HTMX = {"HX-Request": "true"}


def saved(records):
    lines = (records[0], *(row.values() for row in records))
    return "".join(",".join(line) + "\n" for line in lines).encode()


def send(api, records=THEIRS, **fields):
    file = SimpleUploadedFile("east.csv", saved(records))
    return api.post(f"{API}imports/", {"file": file, **fields}, format="multipart")


def test_the_api_previews_maps_and_undoes(api, shop):
    stated = {
        "mapping": json.dumps({"Cost": ""}),
        "kinds": json.dumps({"Cost": "ignore"}),
    }
    preview = send(api, source="east", dry_run=True, **stated).json()
    assert (preview["added"], preview["holds"], shop.records.count()) == (3, [], 8)
    assert preview["mapping"] == {
        "Nr": ["id"],
        "Cost": ["Cost"],
        "Product Title": ["title"],
        "Colour": ["Colour"],
    }
    assert preview["examples"]["added"][0]["title"] == THEIRS[0]["Product Title"]
    made = send(api, source="east", **stated).json()
    shown = api.get(API).json()
    assert (shown["columns"]["Cost"], shown["mappings"]["east"]["Nr"]) == (
        "ignore",
        ["id"],
    )
    assert api.post(f"{API}imports/{made['id']}/undo/").json()["is_undone"]
    assert api.post(f"{API}sources/remove/", {"name": "West"}).json()["withdrawn"] == 2
    assert api.post(f"{API}columns/remove/", {"name": "price"}).json()["updated"] == 6
    assert api.post(f"{API}columns/make-id/", {"name": "title"}).status_code == 200
    assert api.get(API).json()["columns"] == {
        "id": "ignore",
        "source": "source",
        "title": "id",
    }


def test_a_dry_run_creates_no_dataset(api):
    assert send(api, dry_run=True).json()["added"] == 3
    assert not Dataset.objects.exists()


def test_the_api_sets_rules_and_moves_a_setup(api, shop):
    rules = {"compare_only_within": ["price"]}
    assert api.patch(API, {"rules": rules}).json()["rules"] == rules
    file = SimpleUploadedFile("s.json", api.get(f"{API}setup/").getvalue())
    copy = api.post("/api/v1/datasets/copy/setup/", {"file": file}, format="multipart")
    assert copy.json()["rules"] == rules


def test_an_unknown_field_is_refused_by_name_at_any_depth(api, shop):
    pair = {"left": {"id": "a1", "sorce": "x"}, "right": {"id": "b1"}, "label": "same"}
    for name, response in {
        "treshold": api.patch(API, {"treshold": 0.9}),
        "never": api.patch(API, {"rules": {"never": ["price"]}}),
        "sorce": api.post(f"{API}labels/", pair),
        "per_clustr": api.get(f"{API}export/?per_clustr=true"),
        "sauce": send(api, sauce="east"),
    }.items():
        assert (response.status_code, name in response.text) == (400, True), name


def test_a_nested_field_that_is_a_column_stays_whole(api):
    load(rows("id,title,address\n1,Inn,x\n"))
    record = {"id": "1", "address": {"town": "Ely"}, "owner": {"name": "Ada"}}
    api.post(f"{API}records/", {"records": [record]})
    values = api.get(f"{API}records/").json()["results"][0]["values"]
    assert (values["address"], values["owner.name"]) == ('{"town": "Ely"}', "Ada")


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("id,title\n1,Steel kettle 2 l\n2,Oak desk\n", ""),
        ("id,title\n1,Hose\n2,Drill\n", " new"),
    ],
)
def test_the_page_offers_the_source_that_a_file_seems_to_be(pages, file, source):
    load(rows("id,title\n1,Steel kettle\n2,Oak desk\n"))
    form = pages.get(upload(pages, file.encode(), "b.csv", dataset="shop")).context[
        "form"
    ]
    assert (form.initial["source"], form.initial["new_source"]) == (source, "b")


def test_a_held_import_waits_for_a_decision_and_a_refresh_imports_nothing(pages):
    shop = load(rows("id,title\n1,Steel kettle\n2,Oak desk\n"))
    preview = upload(pages, b"id,title\n1,Hose\n2,Drill\n", dataset="shop")
    chosen = {"preset": "auto", "source": ""}
    assert "held for your decision" in pages.post(preview, chosen).text
    assert (
        pages.post(preview, chosen | {"force": "on"}, headers=HTMX).status_code == 200
    )
    assert shop.imports.count() == 1
    assert pages.post(preview, chosen | {"force": "on"}).status_code == 302
    assert shop.imports.latest("pk").updated == 2


@pytest.mark.parametrize(
    "content",
    [
        b"id,title\n1,a\n2,b,c\n",
        b'id,title\n1,"a\n',
        b"id,title\n1,\0\n",
        b"id,title\n1,Lamp\n1,Jug\n",
    ],
)
def test_a_refusal_on_the_page_is_translated_and_names_no_flag(pages, shop, content):
    response = pages.get(
        upload(pages, content, dataset="shop"), headers={"Accept-Language": "ru"}
    )
    assert re.search("[а-я]{4}", response.context["refusal"])
    assert "--" not in response.context["refusal"]


def test_rules_are_set_on_the_page_and_a_refused_form_keeps_them(pages, shop):
    form = {
        "preset": "products",
        "threshold": 0.5,
        "review_threshold": 0.2,
        "method": "average",
    }
    form |= {"neighbours": 100, "never_merge_if_different": ["price"]}
    refused = pages.post(
        "/datasets/shop/settings/", form | {"reference": "nobody"}
    ).text
    assert (
        re.search(r'value="price"[^>]* checked', refused)
        and 'value="nobody"' in refused
    )
    pages.post("/datasets/shop/settings/", form)
    assert Dataset.objects.get().rules == {"never_merge_if_different": ["price"]}
    assert "matched within each supplier" in pages.get("/datasets/shop/").text


def test_search_finds_ids_and_lone_records_obey_the_filters_and_page(pages):
    lamps = [
        {"id": f"#{at}#", "source": "xy"[at % 2], "title": f"Lamp {at}"}
        for at in range(70)
    ]
    load(lamps)
    shop = load(SHOP)

    def found(query):
        context = pages.get(f"/datasets/shop/clusters/?{query}").context
        return [
            one.members[0].record.key for one in context["clusters"] + context["alone"]
        ]

    assert [len(found(f"q=lamp&page={page}")) for page in (1, 2, 3)] == [30, 30, 10]
    assert len(found("q=lamp&source=y&page=2")) == 5
    assert found("q=lamp&size=3") == found("q=lamp&state=confirmed") == []
    run(shop)
    shop.refresh_from_db()
    number = shop.memberships.get(generation=shop.generation, record__key="b2").cluster
    assert "b1" in found(f"q={number}") and found("q=b2") == ["b1"]


def test_a_column_can_be_made_the_source_in_place_of_the_one_offered(pages, shop):
    preview = upload(pages, b"id,shop,title\n1,east,Jug\n", dataset="shop")
    chosen = {
        "preset": "auto",
        "source": " new",
        "new_source": "x",
        "kind:shop": "source",
    }
    pages.post(preview, chosen)
    assert shop.records.get(key="1").source == "east"
