import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import queue
from annotation.models import Purpose
from catalog import datasets, jobs
from catalog.models import Dataset, Job, Upload
from tests.support import SHOP, cluster_ids, load, run, say, turn, work

pytestmark = pytest.mark.django_db

TABS = [
    "",
    "clusters/",
    "label/",
    "answers/",
    "quality/",
    "model/",
    "runs/",
    "data/",
    "settings/",
    "quality/summary/",
]
TABS += ["adjudicate/", "adjudicate/doubted/", "team/"]


def upload(pages, content, name="Flats 2024.csv", **more):
    return pages.post(
        "/uploads/", {"file": SimpleUploadedFile(name, content), **more}
    ).url


def notices(response):
    return " ".join(str(message) for message in response.context["messages"])


@pytest.mark.parametrize("tab", TABS)
def test_every_page_opens_on_an_empty_an_unmatched_and_a_matched_dataset(
    pages, shop, tab
):
    datasets.create("empty")
    load(SHOP, name="новый")
    for name in ("empty", "новый", "shop"):
        assert pages.get(f"/datasets/{name}/{tab}").status_code == 200
    assert pages.get(f"/datasets/absent/{tab}").status_code == 404


def test_an_upload_is_previewed_and_imported_with_the_kinds_that_a_person_chose(pages):
    text = (
        "Выгрузка\n\nID;Название;Цена\n1;Светлая квартира у парка;1 200,50\n"
        "2;Кирпичный дом с участком;900,00\n"
    )
    preview = upload(pages, text.encode("cp1251"))
    page = pages.get(preview).context
    assert [(column["name"], column["kind"]) for column in page["columns"]] == [
        ("ID", "id"),
        ("Название", "name"),
        ("Цена", "money"),
    ]
    assert page["form"].initial["name"] == "flats-2024"
    assert not Dataset.objects.exists()

    response = pages.post(
        preview,
        {"name": "flats", "preset": "auto", "kind:ID": "id", "kind:Цена": "ignore"},
    )
    assert response.url == "/datasets/flats/"
    assert Dataset.objects.get().kinds == {"Название": "name", "Цена": "ignore"}
    assert not Upload.objects.exists()
    work()
    assert "Run 1 is live. Records: 2." in notices(pages.get(response.url))


def test_a_bad_upload_shows_the_row_and_keeps_the_choices(pages):
    preview = upload(pages, b"id,title\n1,Lamp\n1,Desk\n")
    response = pages.post(
        preview, {"name": "bad", "preset": "auto", "kind:title": "text"}
    )
    assert "Row 3 repeats the id" in response.context["refusal"]
    assert response.context["columns"][1]["kind"] == "text"
    assert not Dataset.objects.exists()


def test_a_new_upload_never_lands_in_an_existing_dataset_by_its_name(pages, shop):
    response = pages.post(
        upload(pages, b"id,source,title\n1,s,Lamp\n"),
        {"name": "shop", "preset": "auto"},
    )
    assert "already exists" in response.context["refusal"]


def test_an_upload_into_a_dataset_updates_it(pages, shop):
    pages.post(
        upload(pages, b"id,source,price\na1,north,5\n", dataset="shop"),
        {"preset": "auto"},
    )
    assert shop.imports.latest("pk").updated == 1


def test_search_ignores_case_and_accents_and_finds_lone_records_too(pages, shop):
    load([{"id": "z", "source": "east", "title": "Чайник Vórtex 100%"}])
    page = pages.get("/datasets/shop/clusters/", {"q": "VORTEX"}).context
    assert (
        [found.size for found in page["clusters"]],
        [found.size for found in page["alone"]],
    ) == ([3], [1])
    assert (
        len(pages.get("/datasets/shop/clusters/", {"q": "чайник %"}).context["alone"])
        == 1
    )
    assert (
        pages.get("/datasets/shop/clusters/", {"q": "k_ttle"}).context["clusters"] == []
    )


def test_users_text_stays_text(pages):
    markup = "<img src=x onerror=alert(1)>"
    dataset = load(
        [
            {"id": f"{markup}{n}", "source": markup, markup: markup, "title": markup}
            for n in "12"
        ],
        "shop",
    )
    run(dataset)
    queue.add(
        dataset, Purpose.AUDIT, [tuple(dataset.records.values_list("pk", flat=True))]
    )
    card = next(iter(turn(pages, Dataset.objects.get()).json()["cards"].values()))[
        "html"
    ]
    pages.post("/datasets/shop/clusters/1/merge/2/")
    say_same = {
        "left": {"id": f"{markup}1"},
        "right": {"id": f"{markup}2"},
        "label": "same",
    }
    pages.post(
        "/api/v1/datasets/shop/labels/", say_same, content_type="application/json"
    )
    tabs = ["", "clusters/", "clusters/1/", "answers/", "settings/"]
    for html in [card, *(pages.get(f"/datasets/shop/{tab}").text for tab in tabs)]:
        assert "&lt;img" in html
        assert markup not in html


def test_a_refusal_goes_back_to_the_page_with_its_cause(pages, shop):
    page = "http://testserver/datasets/shop/model/"
    response = pages.post(
        "/datasets/shop/sample/",
        {"purpose": "train", "count": "0"},
        HTTP_REFERER=page,
        follow=True,
    )
    assert (response.redirect_chain[0][0], "Questions" in notices(response)) == (
        page,
        True,
    )


def test_a_dataset_is_deleted_only_by_its_name(pages, shop):
    pages.post("/datasets/shop/delete/", {"name": "shoe"})
    assert Dataset.objects.exists()
    pages.post("/datasets/shop/delete/", {"name": "shop"})
    assert not Dataset.objects.exists()


def test_pages_forbid_inline_and_foreign_scripts(pages):
    assert "default-src 'self'" in pages.get("/")["Content-Security-Policy"]


@pytest.mark.parametrize("tab", ["", "clusters/", "clusters/1/?q=bicycle", "answers/"])
def test_the_number_of_queries_does_not_grow_with_the_data(pages, shop, tab):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert pages.get(f"/datasets/shop/{tab}").status_code == 200
        return len(captured)

    say(shop, "a1 a2 a3 c1 d1", "same")
    few = queries()
    load([{"id": f"n{n}", "source": f"s{n}", "title": f"Thing {n}"} for n in range(24)])
    for n in range(8):
        say(shop, f"n{2 * n} n{2 * n + 1}", "same")
        say(shop, f"a1 n{16 + n}", "same")
    assert queries() <= few


def test_a_job_that_ends_does_not_reload_a_page_where_someone_is_deciding(shop, pages):
    jobs.submit(shop, Job.Kind.RUN)
    for address in ("label/", f"clusters/{cluster_ids(shop)['a1']}/"):
        assert "/activity/?keep" in pages.get(f"/datasets/shop/{address}").text
    work()
    assert "HX-Refresh" not in pages.get("/datasets/shop/activity/?keep").headers
    assert "HX-Refresh" in pages.get("/datasets/shop/activity/").headers
