import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import record_changes
from catalog import erasures, jobs, runs
from catalog.errors import Refusal
from catalog.imports import reshaping, undoing
from catalog.models import Dataset, Job, RecordVersion, Upload
from catalog.records import photos
from catalog.records.search import search
from catalog.runs import traces
from dedup_engine.photos.references import split_references
from evaluation.simulation.simulated import Moderators
from tests.annotation.asking import ask
from tests.dedup_engine.photos.pictures import jpeg
from tests.evaluation.support import sample
from tests.searching import everything_in, holding
from tests.support import SHOP, groups, load, run, say, work
from twinsift.demo.catalogue import generate_catalogue
from twinsift.demo.hotels import generate_hotels
from twinsift.demo.listings import generate_listings
from twinsift.operations import tidying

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
    assert photos.add(dataset, tmp_path) == 1
    assert not (dataset.photo_folder / "own.jpg").exists()


def test_all_records_can_be_erased(shop, api):
    api.post(f"{ROOT}erasures/", {"ids": [row["id"] for row in SHOP]})
    work()
    assert shop.jobs.latest("pk").state == "done"
    assert holding(shop.folder, "arnix") == set()


def test_the_api_deletes_a_dataset_only_when_its_name_is_repeated(shop, api):
    assert [
        api.delete(ROOT + query).status_code for query in ("", "?confirm=shop2")
    ] == [400, 400]
    assert Dataset.objects.exists()
    assert api.delete(f"{ROOT}?confirm=shop").status_code == 204
    assert not (Dataset.objects.exists() or shop.folder.exists())


def erase(dataset, key):
    record_changes.erase(dataset, [dataset.records.get(key=key)])


def test_no_import_brings_a_record_back_until_it_is_unblocked(shop, api):
    erase(shop, "c1")
    changed = [row | {"price": "1", "source": row["source"].upper()} for row in SHOP]
    for rows in (SHOP, changed, SHOP[5:6]):
        reply = api.post(f"{ROOT}records/", {"records": rows, "force": True})
        assert "records were erased: 1." in " ".join(reply.json()["notes"])
    stored = api.post(f"{ROOT}match/", {"record": SHOP[5], "store": True})
    assert (stored.status_code, "was erased" in stored.text) == (400, True)
    assert not search(shop, "marnix").exists()

    with pytest.raises(Refusal, match="not erased: d1"):
        erasures.unblock(shop, [("north", "c1"), ("south", "d1")])
    erasures.unblock(shop, [("north", "c1")])
    load(SHOP)
    assert search(shop, "marnix").count() == 1


def test_a_row_without_an_id_stays_erased(db):
    rows = [{"title": row["title"]} for row in SHOP]
    dataset = load(rows)
    record_changes.erase(dataset, [search(dataset, "marnix").get().record])
    load(rows)
    assert not search(dataset, "marnix").exists()


def test_undoing_its_withdrawal_does_not_bring_an_erased_record_back(shop):
    record_changes.reshape(shop, reshaping.withdraw, [shop.records.get(key="c1")], None)
    erase(shop, "c1")
    record_changes.reshape(shop, undoing.undo)
    assert shop.records.get(key="c1").withdrawn


@pytest.mark.parametrize("call", ["erase", "delete"])
def test_uploads_that_were_never_confirmed_go_too(shop, pages, settings, call):
    def upload(name, **destination):
        file = SimpleUploadedFile(name, b"id,title\nc1,Marnix\n")
        pages.post("/uploads/", {"file": file, **destination})
        return Upload.objects.latest("created_at").path

    other = upload("other.csv")
    upload("again.csv", dataset="shop")
    upload("test.csv")
    form = {"id": "c1", "confirmed": "on", "name": "shop"}
    pages.post(f"/datasets/shop/{call}/", form)
    assert list(settings.HOME.glob("uploads/*")) == [other]


def test_the_text_goes_although_the_run_never_comes(shop, api):
    api.post(f"{ROOT}erasures/", {"ids": ["c1"]})
    tidying.tidy()
    assert holding(shop.folder, "arnix")  # live matching goes on while it is queued
    jobs.cancel(shop.jobs.latest("pk"))
    tidying.tidy()
    assert (holding(shop.folder, "arnix"), traces.are_owed(shop)) == (set(), False)
    assert api.get(f"{ROOT}clusters/").json()["count"] == 2
    run(shop)
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}


@pytest.mark.parametrize(
    ("preset", "generate"),
    [
        ("listings", generate_listings),
        ("places", generate_hotels),
        ("products", generate_catalogue),
    ],
)
def test_no_value_stays_in_a_trained_and_audited_dataset(db, preset, generate):
    generated = generate(150, seed=1)
    dataset = load(generated.rows, preset=preset)
    dataset.photo_folder.mkdir(parents=True)
    for seed, row in enumerate(generated.rows[:20]):
        for name in split_references(row.get("photos", "")):
            (dataset.photo_folder / name).parent.mkdir(exist_ok=True)
            (dataset.photo_folder / name).write_bytes(jpeg(seed))
    run(dataset)
    records = list(dataset.records.all())
    moderators = Moderators(
        dataset, {one.pk: generated.truth[one.key] for one in records}, 0
    )
    for purpose in ("train", "audit"):
        sample(dataset, purpose, 40)
        moderators.work(purpose)
        jobs.perform_here(dataset, Job.Kind.TRAIN, then_run=True)
    record_changes.erase(dataset, records)
    run(dataset)
    left = (
        everything_in(dataset.folder)
        + "".join(
            str(list(model.objects.values())) for model in apps.get_models()
        ).encode()
    )
    cells = {row[name] for row in generated.rows for name in dataset.kinds}
    texts = {one for cell in cells for one in (cell, *split_references(cell))}
    assert {one for one in texts if len(one) > 12 and one.encode() in left} == set()
