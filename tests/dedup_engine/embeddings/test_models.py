"""Real weights: these need the embeddings extra, and download about 600 MB."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import ImageOps

from dedup_engine.embeddings import models
from dedup_engine.embeddings.adding import add_embeddings
from dedup_engine.embeddings.cache import unit_length
from dedup_engine.errors import EngineError
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.references import split_references
from dedup_engine.photos.store import PhotoStore
from tests.dedup_engine.photos.pictures import SETTINGS, table_of
from twinsift.demo.listings.photos import Scene
from twinsift.demo.listings.scenes import paint

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("torch"), reason="needs the embeddings extra"),
]


def test_the_text_model_matches_across_languages() -> None:
    encode = models.load_text_model(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    )
    english = unit_length(
        encode(["A bright flat by the park", "A steel kettle", "A child's bicycle"])
    )
    others = unit_length(
        encode(["Светлая квартира у парка", "Ocelová konvice", "Un vélo d'enfant"])
    )
    assert (english @ others.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_the_cnn_finds_a_mirrored_copy_that_hashes_miss(tmp_path: Path) -> None:
    images = [
        paint(Scene(subject, "1"))
        for subject in ("house", "room", "kitchen", "facade", "plan")
    ]
    for number, image in enumerate([*images, ImageOps.mirror(images[0])]):
        image.save(tmp_path / f"{number}.jpg")
    store = PhotoStore(tmp_path / "cache", [tmp_path])
    table, counts = add_photos(
        table_of(*(f"{number}.jpg" for number in range(6))), SETTINGS, store
    )
    table = add_embeddings(
        table,
        SETTINGS,
        photo_model="microsoft/resnet-50",
        store=store,
        cache=tmp_path / "vectors",
    )
    assert counts["pictures"] == 6
    assert [split_references(cell) for cell in table.columns["photos"]] == [
        [f"{n}.jpg"] for n in (0, 1, 2, 3, 4, 0)
    ]


def test_a_folder_without_a_model_is_refused_by_name(tmp_path: Path) -> None:
    for load in (models.load_text_model, models.load_photo_model):
        with pytest.raises(EngineError, match=f'{tmp_path.name}" could not be loaded'):
            load(str(tmp_path))
