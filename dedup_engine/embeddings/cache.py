"""Vectors kept by model and content, so that a run embeds only what is new."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dedup_engine.array_files import replacing
from dedup_engine.arrays import Floats
from dedup_engine.embeddings.models import Encoder, model_key
from dedup_engine.photos.store import cache_path
from dedup_engine.progress import Progress

BATCH = 32


def embed(
    items: Sequence[str],
    model: str,
    load: Callable[[str], Encoder],
    cache: Path,
    progress: Progress,
) -> Floats:
    """A unit vector for each of one or more items.

    The model is loaded only if some item is not in the cache.
    """
    key = model_key(model)
    paths = {item: cache_path(cache, f"{key}|{item}", ".f16") for item in items}
    # Texts of like length make batches with little padding.
    new = sorted(
        (item for item, path in paths.items() if not path.exists()),
        key=lambda item: (len(item), item),
    )
    progress("embedding", 0)
    if new:
        encode = load(model)
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            for item, vector in zip(batch, unit_length(encode(batch)), strict=True):
                paths[item].parent.mkdir(parents=True, exist_ok=True)
                with replacing(paths[item]) as file:
                    file.write(vector.astype("<f2").tobytes())
            progress("embedding", (start + len(batch)) / len(new))
    return np.array(
        [np.fromfile(paths[item], dtype="<f2") for item in items], dtype=np.float32
    )


def unit_length(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
