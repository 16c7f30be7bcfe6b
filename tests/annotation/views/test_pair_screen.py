"""What a task's card shows, and what it must not."""

import json

import pytest
from PIL import Image

from annotation import queue
from annotation.models import Purpose
from catalog import records
from catalog.display import side_by_side
from catalog.models import Dataset
from catalog.records import photos
from tests.dedup_engine.photos.pictures import picture
from tests.support import load, pks, turn

pytestmark = pytest.mark.django_db


def laid_out(dataset):
    return side_by_side.lay_out(
        dataset,
        sorted(
            records.current_versions(pks(dataset, "a b")).values(), key=lambda v: v.pk
        ),
    )


def places(first, second, **more):
    rows = [
        {"id": key, "name": "Hotel Sun", "position": at, **more}
        for key, at in zip("ab", (first, second), strict=True)
    ]
    return load(rows, kinds={"position": "position"})


@pytest.mark.parametrize(
    ("purpose", "explained"),
    [("review", True), ("train", False), ("audit", False), ("compare", False)],
)
def test_the_models_reasons_come_with_review_tasks_only(
    pages, shop, purpose, explained
):
    shop.tasks.all().delete()
    [task] = queue.add(shop, Purpose(purpose), [tuple(pks(shop, "a1 a2"))])
    card = turn(pages, Dataset.objects.get()).json()["cards"][task.token]
    reasons = pages.get(f"/datasets/shop/label/tasks/{task.token}/reasons/")
    assert (
        "data-reasons" in card["html"],
        "<li" in reasons.text and reasons.status_code == 200,
    ) == (explained,) * 2


def test_the_map_has_a_pin_for_each_position_that_can_be_read():
    drawn = laid_out(places("50.0, 14.0", "50.0036, 14.0", geo_accuracy="100"))["map"]
    assert (drawn.gap, drawn.pins[1].accuracy_text) == ("400 m apart", "100 m")
    assert json.loads(drawn.pins_json) == [[1, 50, 14, 100], [2, 50.0036, 14, 100]]
    assert list(laid_out(places("nowhere", "55.7, 37.6"))["map"].pins) == [2]


def test_shared_photos_are_paired_up_first_even_when_cropped():
    dataset = load(
        [{"id": "a", "photos": "1.jpg|2.jpg"}, {"id": "b", "photos": "3.jpg|4.jpg"}],
        kinds={"photos": "photos"},
    )
    dataset.photo_folder.mkdir(parents=True)
    shared: Image.Image = picture(2)
    cropped = shared.crop((shared.width * 0.06, 0, shared.width, shared.height))
    for name, image in enumerate((picture(1), shared, picture(3), cropped), 1):
        image.save(dataset.photo_folder / f"{name}.jpg")
        photos.picture(dataset, f"{name}.jpg")
    [field] = laid_out(dataset)["fields"]
    assert [
        [(photo.reference, photo.twin) for photo in cell.photos] for cell in field.cells
    ] == [
        [("2.jpg", 1), ("1.jpg", 0)],
        [("4.jpg", 1), ("3.jpg", 0)],
    ]


def test_only_web_addresses_become_links_to_originals(pages):
    rows = [
        {"id": "a", "url": "https://shop.example/1"},
        {"id": "b", "url": "javascript:alert(1)"},
    ]
    dataset = load(rows, kinds={"url": "url"})
    [task] = queue.add(dataset, Purpose.TRAIN, [tuple(pks(dataset, "a b"))])
    html = turn(pages, Dataset.objects.get()).json()["cards"][task.token]["html"]
    assert (html.count("Original"), 'href="javascript' in html) == (1, False)
