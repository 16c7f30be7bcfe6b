import pytest

from catalog import runs
from catalog.models import Dataset, RecordVersion
from catalog.records import photos
from catalog.records.search import search
from tests.annotation.asking import ask
from tests.dedup_engine.photos.pictures import jpeg
from tests.support import SHOP, groups, load, run, say, work

pytestmark = pytest.mark.django_db
ROOT = "/api/v1/datasets/shop/"


@pytest.fixture(autouse=True)
def _no_readers(monkeypatch):
    monkeypatch.setattr(runs, "READERS_SECONDS", 0)


def test_every_version_is_emptied_and_the_answers_still_link_the_others(
    shop, api, pages
):
    load([{**SHOP[5], "title": "Walnut dining table Marnix"}])
    say(shop, "d1 c1", "same")
    say(shop, "c1 e1", "same")
    ask(shop, "c1 b1")
    assert api.post(f"{ROOT}erasures/", {"ids": ["c1"]}).status_code == 202
    assert list(
        RecordVersion.objects.filter(record__key="c1").values_list("values", flat=True)
    ) == [{}, {}]
    assert not search(shop, "marnix").exists()
    work()
    assert "d1 e1" in groups(shop)
    assert shop.judgements.count() == 2
    assert len(list(shop.folder.glob("evidence/*"))) == 1
    for page in ("", "answers/", "clusters/", "label/", "export/"):
        reply = pages.get(f"/datasets/shop/{page}")
        assert (reply.status_code, b"Marnix" in reply.getvalue()) == (200, False)


def test_one_unknown_id_erases_nothing(shop, api):
    reply = api.post(f"{ROOT}erasures/", {"ids": ["c1", "nobody"]})
    assert (reply.status_code, search(shop, "marnix").count()) == (400, 1)


def test_the_page_wants_a_confirmation(shop, pages):
    pages.post("/datasets/shop/erase/", {"id": "c1"})
    assert search(shop, "marnix").exists()
    pages.post("/datasets/shop/erase/", {"id": "c1", "confirmed": "on"})
    assert not search(shop, "marnix").exists()


def test_its_photos_go_unless_another_record_shows_them(api, tmp_path):
    for seed, name in enumerate(("own.jpg", "shared.jpg")):
        (tmp_path / name).write_bytes(jpeg(seed))
    dataset = load(
        [
            {"id": "1", "photos": "own.jpg|shared.jpg"},
            {"id": "2", "photos": "shared.jpg"},
        ]
    )
    photos.add(dataset, tmp_path)
    run(dataset)
    kept = photos.picture(dataset, "shared.jpg")
    api.post(f"{ROOT}erasures/", {"ids": ["1"]})
    assert set(dataset.folder.rglob("*.jpg")) == {
        kept,
        dataset.photo_folder / "shared.jpg",
    }


def test_all_records_can_be_erased(shop, api):
    api.post(f"{ROOT}erasures/", {"ids": [row["id"] for row in SHOP]})
    work()
    assert shop.jobs.latest("pk").state == "done"
    assert not [
        path
        for path in shop.folder.rglob("*")
        if path.is_file() and b"arnix" in path.read_bytes()
    ]


def test_the_api_deletes_a_dataset_only_when_its_name_is_repeated(shop, api):
    assert [
        api.delete(ROOT + query).status_code for query in ("", "?confirm=shop2")
    ] == [400, 400]
    assert Dataset.objects.exists()
    assert api.delete(f"{ROOT}?confirm=shop").status_code == 204
    assert not (Dataset.objects.exists() or shop.folder.exists())
