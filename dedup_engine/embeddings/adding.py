"""The optional step before matching: each record's text and photos become vectors."""

from dataclasses import replace
from pathlib import Path

from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import components
from dedup_engine.embeddings import columns, models
from dedup_engine.embeddings.cache import embed, unit_length
from dedup_engine.photos.references import (
    record_photos,
    references_by_cell,
    rename_photos,
)
from dedup_engine.photos.store import PhotoStore
from dedup_engine.progress import Progress, silent, within
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.values.text import is_missing

LONGEST_TEXT = 1000
# Two photos this alike, both as they are and apart from what all the photos share, are
# one picture.
SAME_PICTURE, SAME_PICTURE_CENTRED = 0.9, 0.85
# The mean of fewer photos says more about them than about photos in general, so it
# counts for less.
LEAST_FOR_MEAN = 50


def add_embeddings(
    table: Table,
    settings: Settings,
    *,
    text_model: str = "",
    photo_model: str = "",
    store: PhotoStore | None = None,
    cache: Path,
    progress: Progress = silent,
) -> Table:
    """The table to match.

    Call it after `add_photos`: it embeds the pictures that `store` already has.
    """
    sees_photos = bool(photo_model and store)
    middle = 0.5 if text_model and sees_photos else float(bool(text_model))
    if text_model:
        table = _with_texts(
            table, settings, text_model, cache, within(progress, 0, middle)
        )
    if photo_model and store:
        table = _with_photos(
            table, settings, photo_model, store, cache, within(progress, middle, 1)
        )
    return table


def record_texts(table: Table, settings: Settings) -> list[str]:
    """Each record's names, then its other texts: a model reads only the start."""
    kinds = settings.kinds
    cells = [
        table.columns[c]
        for kind in (Kind("name"), Kind.text)
        for c in sorted(table.columns)
        if kinds.get(c) == kind
    ]
    rows = ([column[row].strip() for column in cells] for row in range(len(table)))
    return [
        ". ".join(cell for cell in row if not is_missing(cell))[:LONGEST_TEXT]
        for row in rows
    ]


def same_pictures(vectors: Floats) -> Ints:
    """For each photo's vector, the first one that shows the same picture.

    Only two that are each other's nearest are joined: rooms look alike to a CNN, and
    chains would swallow them all.
    """
    typical = vectors.sum(axis=0) / max(len(vectors), LEAST_FOR_MEAN)
    left, right, cosines = columns.nearest(unit_length(vectors - typical), 1)
    close = (cosines >= SAME_PICTURE_CENTRED) & (
        (vectors[left] * vectors[right]).sum(axis=1) >= SAME_PICTURE
    )
    joined = close & (right[right] == left)
    return components(len(vectors), left[joined], right[joined])


def _with_texts(
    table: Table, settings: Settings, model: str, cache: Path, progress: Progress
) -> Table:
    texts = record_texts(table, settings)
    if not (distinct := sorted(set(texts) - {""})):
        return table
    vectors = embed(distinct, model, models.load_text_model, cache, progress)
    cells = dict(zip(distinct, map(columns.to_cell, vectors), strict=True))
    return replace(
        table,
        columns=table.columns | {columns.TEXT: [cells.get(text, "") for text in texts]},
    )


def _with_photos(
    table: Table,
    settings: Settings,
    model: str,
    store: PhotoStore,
    cache: Path,
    progress: Progress,
) -> Table:
    photos = record_photos(table, settings.kinds)
    references = sorted({reference for found in photos for reference in found})
    if not (
        paths := {
            reference: str(path)
            for reference in references
            if (path := store.picture(reference))
        }
    ):
        return table
    vectors, read = (
        embed(list(paths.values()), model, models.load_photo_model, cache, progress),
        list(paths),
    )
    places = {reference: place for place, reference in enumerate(read)}
    owned = (
        [places[reference] for reference in found if reference in places]
        for found in photos
    )
    cells = [
        columns.to_cell(unit_length(vectors[rows].sum(axis=0))) if rows else ""
        for rows in owned
    ]
    names = {
        reference: read[first]
        for reference, first in zip(read, same_pictures(vectors), strict=True)
    }
    table = rename_photos(
        table, settings.kinds, references_by_cell(table, settings.kinds), names
    )
    return replace(table, columns=table.columns | {columns.PHOTOS: cells})
