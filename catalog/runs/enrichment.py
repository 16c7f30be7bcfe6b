"""What the matcher is told besides the records' own text: photos, positions, embeddings
and aliases.

Each step loads its libraries only for a dataset that uses it.
"""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from django.conf import settings as installation

from catalog.clusters import settled
from catalog.clusters.positions import Positions
from catalog.models import Dataset
from catalog.records import load_table, photos
from dedup_engine.arrays import Ints
from dedup_engine.embeddings.adding import add_embeddings
from dedup_engine.features.notation import doubtful_columns, shown_notations
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.album import Album
from dedup_engine.presets.places.aliases import learn_aliases
from dedup_engine.presets.places.geocoding import GeocoderSettings, add_positions
from dedup_engine.progress import Progress
from dedup_engine.schema import Kind, column_warnings
from dedup_engine.settings import Preset
from dedup_engine.table import Table


class Inputs:
    """A dataset's records and settings as the matcher gets them."""

    def __init__(
        self,
        dataset: Dataset,
        progress: Progress,
        some: tuple[Ints, Table] | None = None,
    ) -> None:
        """`some` records as `load_table` gives them, or else all."""
        progress("reading", 0)
        self.dataset, self._progress = dataset, progress
        self.settings = self.dataset.matcher_settings
        self.ids: Ints
        self.ids, self.table = some or load_table(self.dataset, progress=progress)
        self.album = Album()
        self.notes: dict[str, Any] = {}
        self._looked_up = False

    def learn_aliases(self) -> object:
        """Also from withdrawn records, so that replacing a source loses none."""
        decided, table = settled.teaching(self.dataset).values(), self.table
        named = [
            one for groups in decided for group in groups if group[1:] for one in group
        ]
        missing = np.setdiff1d(named, self.ids).astype(int).tolist()
        gone, more = load_table(self.dataset, missing, withdrawn=True)
        table = table.joined(more)
        bonds = Positions(np.r_[self.ids, gone]).constraints(decided).bonds
        groups = [[one for one in bond.members if one < len(table)] for bond in bonds]
        aliases = learn_aliases(table, self.settings, groups)
        self.settings = replace(
            self.settings, options={**self.settings.options, "aliases": aliases}
        )
        return aliases

    def look_up(self) -> None:
        """Read the photos and find the missing positions.

        What fails is counted in the notes, and fails no run.
        """
        if self._looked_up:
            return
        self._looked_up = True
        if Kind.photos in self.settings.kinds.values():
            store = photos.store(self.dataset)
            self.table, self.notes["photos"] = add_photos(
                self.table, self.settings, store, self._progress, self.album
            )
        if self.dataset.geocode and installation.GEOCODER_URL:
            self.table, self.settings, self.notes["geocoding"] = add_positions(
                self.table,
                self.settings,
                geocoder=GeocoderSettings(
                    installation.GEOCODER_URL, min_delay=installation.GEOCODER_DELAY
                ),
                cache=self.dataset.cache_folder,
                progress=self._progress,
            )

    def complete(self) -> Self:
        """Look up, embed, and note what the columns show."""
        if "columns" in self.notes:
            return self
        self.look_up()
        table, kinds = self.table, self.settings.kinds
        self.notes["notations"] = shown = shown_notations(table, kinds)
        doubtful = dict.fromkeys(doubtful_columns(table, kinds, shown), "doubtful")
        self.notes["columns"] = doubtful | column_warnings(table.columns, kinds)
        self.embed()
        return self

    def embed(self) -> None:
        if self.dataset.text_model or self.dataset.photo_model:
            self.table = add_embeddings(
                self.table,
                self.settings,
                text_model=self.dataset.text_model,
                photo_model=self.dataset.photo_model,
                store=photos.store(self.dataset),
                cache=self.dataset.cache_folder / "embeddings",
                progress=self._progress,
            )


def learns_aliases(dataset: Dataset) -> bool:
    return dataset.preset == Preset.places


def may_find_more(dataset: Dataset, notes: dict[str, Any]) -> bool:
    """Whether some lookup failed in a way that another try might mend."""
    dead_photos = dataset.fetch_photos and any(
        notes.get("photos", {}).get(why) for why in ("missing", "refused")
    )
    unplaced = dataset.geocode and notes.get("geocoding", {"failed": True})["failed"]
    return bool(dead_photos or unplaced)


def outcomes(notes: dict[str, Any]) -> list[int]:
    pictures, positions = notes.get("photos", {}), notes.get("geocoding", {})
    return [
        pictures.get("read", 0),
        pictures.get("refused", 0),
        positions.get("found", 0),
        positions.get("failed", 0),
    ]
