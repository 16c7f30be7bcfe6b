"""The plumbing around the models, with stand-ins for them."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest

from dedup_engine.arrays import Floats
from dedup_engine.embeddings import models
from dedup_engine.embeddings.adding import add_embeddings, same_pictures
from dedup_engine.embeddings.cache import unit_length
from dedup_engine.errors import EngineError
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.store import PhotoStore
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from tests.dedup_engine.photos import pictures

SETTINGS = Settings({"name": Kind("name")}, neighbours=2)


def named(*names: str) -> Table:
    return Table(
        [f"{row:02}" for row in range(len(names))],
        [""] * len(names),
        {"name": list(names)},
    )


@pytest.fixture
def embedded(monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """What the stand-in was given. To it, items of one length mean the same."""
    seen: list[str] = []

    def encode(items: Sequence[str]) -> Floats:
        seen.extend(items)
        return np.array(
            [np.random.default_rng(len(item)).normal(size=16) for item in items]
        )

    monkeypatch.setattr(models, "load_text_model", lambda name: encode)
    monkeypatch.setattr(models, "load_photo_model", lambda name: encode)
    return seen


def test_only_new_content_is_embedded_and_each_model_has_its_own_cache(
    embedded: list[str], tmp_path: Path
) -> None:
    add_embeddings(
        named("sofa", "sofa", "", "lamp"), SETTINGS, text_model="one", cache=tmp_path
    )
    add_embeddings(named("lamp", "desk"), SETTINGS, text_model="one", cache=tmp_path)
    add_embeddings(named("lamp"), SETTINGS, text_model="two", cache=tmp_path)
    assert embedded == ["lamp", "sofa", "desk", "lamp"]


@pytest.mark.usefixtures("embedded")
def test_the_pipeline_gains_candidates_and_a_feature(tmp_path: Path) -> None:
    table = named(
        "couch",
        "диван",
        "",
        *(f"couch диван {'x' * length}" for length in range(1, 40)),
    )
    table = add_embeddings(table, SETTINGS, text_model="one", cache=tmp_path)
    evidence = gather_evidence(table, SETTINGS, workspace=tmp_path)
    (row,) = evidence.rows(evidence.find([0], [1]))
    assert row >= 0
    assert evidence.column("text embedding")[row] == pytest.approx(1, abs=0.01)


def test_photos_that_were_read_are_embedded_and_the_rest_are_unknown(
    embedded: list[str], tmp_path: Path
) -> None:
    for name, seed in (("a", 1), ("copy", 1), ("b", 2)):
        pictures.picture(seed).save(tmp_path / f"{name}.jpg")
    store, settings = PhotoStore(tmp_path / "cache", [tmp_path]), pictures.SETTINGS
    table, _ = add_photos(
        pictures.table_of("a.jpg", "copy.jpg; b.jpg", "gone.jpg"), settings, store
    )
    table = add_embeddings(
        table, settings, photo_model="one", store=store, cache=tmp_path / "vectors"
    )
    evidence = gather_evidence(table, settings, workspace=tmp_path)
    assert len(embedded) == 2
    assert evidence.column("photo embedding") == pytest.approx(
        [1, np.nan, np.nan], abs=0.01, nan_ok=True
    )


def test_only_the_closest_two_of_look_alikes_are_one_picture() -> None:
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(30, 64))
    vectors[1:3] = vectors[0] + np.array([[0.05], [0.25]]) * rng.normal(size=(2, 64))
    assert same_pictures(unit_length(vectors)).tolist() == [0, 0, *range(2, 30)]


def test_a_missing_extra_is_named(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EngineError, match="embeddings extra"):
        add_embeddings(named("sofa"), SETTINGS, text_model="one", cache=tmp_path)
