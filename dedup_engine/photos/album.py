"""The pictures that a run has seen, so that a later record's copy of one gets the same
name.
"""

import json
from pathlib import Path
from typing import Self

import numpy as np

from dedup_engine.photos.hashing import MOST_DISTANCE, WORDS, Hashes, distance

NAMES_FILE = "pictures.json"


class Album:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by reference
        # In the same order.
        self._wholes: Hashes = np.zeros((0, WORDS), dtype=np.uint64)

    def file(self, names: dict[str, str], hashes: Hashes) -> dict[str, str]:
        """Given some photos' names among themselves and their views, their names in the
        album.
        """
        listed, known = list(self._names.values()), {}
        for (reference, name), views in (
            zip(names.items(), hashes, strict=False) if listed else ()
        ):
            if reference in self._names:
                known[name] = self._names[reference]
            elif views[0].any():
                nearest = np.min(
                    [distance(view, self._wholes) for view in views], axis=0
                )
                if nearest.min() <= MOST_DISTANCE:
                    known.setdefault(name, listed[nearest.argmin()])
        names = {reference: known.get(name, name) for reference, name in names.items()}
        new = [at for at, reference in enumerate(names) if reference not in self._names]
        self._wholes, self._names = (
            np.r_[self._wholes, hashes[new, 0]],
            self._names | names,
        )
        return names

    def save(self, folder: Path) -> None:
        np.save(folder / "pictures.npy", self._wholes)
        (folder / NAMES_FILE).write_text(json.dumps(self._names), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        album = cls()
        album._wholes, album._names = (
            np.load(folder / "pictures.npy"),
            json.loads((folder / NAMES_FILE).read_bytes()),
        )
        return album
