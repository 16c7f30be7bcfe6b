"""Perceptual hashes that survive crops: the signs of an image's low frequencies, whole
and through many windows.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedup_engine.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

SIDE, FREQUENCIES, WORDS = 64, 16, 3
BITS = 64 * WORDS
MOST_DISTANCE = 38  # between two copies of one picture
# Each window cuts these shares off the two ends of an axis. The first is the whole
# picture.
_CUTS = [
    *product((0, 0.06, 0.12), repeat=2),
    *((cut, cut) for cut in (0.03, 0.09, 0.16, 0.2)),
]
# A view is a window on each axis: every pairing of the first nine, and the rest
# centred.
_ROWS, _COLUMNS = np.array(
    [
        *product(range(9), repeat=2),
        *((window, window) for window in range(9, len(_CUTS))),
    ]
).T
VIEWS = len(_ROWS)
# Below this spread of grey levels a picture is blank, and its signs are noise.
LEAST_CONTRAST = 2


def _cosines(start: float, end: float) -> Floats:
    """The cosine transform of what a window leaves, as a matrix over the whole axis."""
    span = 1 - start - end
    places = ((np.arange(SIDE) + 0.5) / SIDE - start) / span
    inside = np.clip(np.minimum(places, 1 - places) * SIDE * span + 0.5, 0, 1)
    waves = np.cos(np.pi * np.arange(FREQUENCIES)[:, None] * places) * inside
    # Brightness must not leak into the other frequencies.
    waves[1:] -= waves[1:].sum(axis=1, keepdims=True) * inside / inside.sum()
    return waves


def _cells() -> Ints:
    """Where each view's lowest frequencies lie among those of all windows, lowest
    first.
    """
    down, across = np.divmod(np.arange(FREQUENCIES**2), FREQUENCIES)
    lowest = np.argsort(down**2 + across**2, kind="stable")[1 : BITS + 1]
    rows, columns = (
        _ROWS[:, None] * FREQUENCIES + down[lowest],
        _COLUMNS[:, None] * FREQUENCIES + across[lowest],
    )
    return rows * len(_CUTS) * FREQUENCIES + columns


_TRANSFORMS = np.array([_cosines(*cut) for cut in _CUTS], dtype=np.float32)
_CELLS = _cells()


def hash_views(image: Image.Image) -> Hashes:
    """A row of WORDS integers for each view, the whole picture first.

    All zeros for a blank picture.
    """
    grey = np.asarray(
        image.convert("L").resize((SIDE, SIDE), Image.Resampling.BOX), dtype=np.float32
    )
    if grey.std() < LEAST_CONTRAST:
        return np.zeros((VIEWS, WORDS), dtype=np.uint64)
    # A stack of small products stays on one core, where one large product would wake a
    # thread pool.
    spectrum = (_TRANSFORMS @ grey) @ _TRANSFORMS.reshape(-1, SIDE).T
    return np.packbits(spectrum.ravel()[_CELLS] > 0, axis=1).view("<u8")


def distance(first: Hashes, second: Hashes) -> Ints:
    """How many bits differ."""
    return np.bitwise_count(first ^ second).sum(axis=-1, dtype=np.int32)
