"""What embeddings add and cost. Needs the embeddings extra.

    uv run --extra embeddings python -m benchmarks.embeddings text DATA SET [SET ...]
    uv run --extra embeddings python -m benchmarks.embeddings photos FOLDER

The sets are those of benchmarks.accuracy, and the photo folder is that of
benchmarks.photos.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import accuracy, photos
from dedup_engine.arrays import Ints
from dedup_engine.embeddings.adding import add_embeddings
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.store import PhotoStore
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.training import self_train

TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PHOTO_MODEL = "microsoft/resnet-50"
HARD_EDITS = [
    "the same, with a watermark",
    "10-20% cropped from each edge",
    "turned by 3 degrees",
    "mirrored",
]


def quality(table: Table, settings: Settings, entities: Ints, work: Path) -> str:
    evidence = gather_evidence(table, settings, workspace=work)
    rounds = list(accuracy.teach(evidence, self_train(evidence), entities))
    true = (entities[evidence.left] == entities[evidence.right])[evidence.kept]
    shown = rounds[0], rounds[2], rounds[-1]
    scores = [
        f"{accuracy.pair_scores(clusters, entities)[2]:.1f} with {len(labels.same)}"
        for labels, clusters in shown
    ]
    compared = 100 * np.sum(true) / accuracy.pairs_within(entities)
    return f"true pairs compared {compared:.1f}%, F1 {', '.join(scores)} labels"


def measure_text(folder: Path, model: str, work: Path) -> None:
    table, entities = accuracy.load(folder)
    settings, seconds = Settings(infer_kinds(table.columns)), []
    for _ in ("empty cache", "full cache"):
        start = time.perf_counter()
        embedded = add_embeddings(table, settings, text_model=model, cache=work)
        seconds.append(time.perf_counter() - start)
    print(
        f"{folder.name}: {len(table):,} records, {seconds[0]:.0f} s to embed, "
        f"{seconds[1]:.1f} s from the cache"
    )
    print(f"  without: {quality(table, settings, entities, work)}")
    print(f"  with:    {quality(embedded, settings, entities, work)}", flush=True)


def measure_photos(folder: Path, model: str, work: Path) -> None:
    store, seconds = PhotoStore(work / "pictures", [work]), 0.0
    for name, table in photos.edited_tables(
        photos.distinct_photos(folder), work, HARD_EDITS
    ):
        hashed, _ = add_photos(table, photos.SETTINGS, store)
        start = time.perf_counter()
        embedded = add_embeddings(
            hashed,
            photos.SETTINGS,
            photo_model=model,
            store=store,
            cache=work / "vectors",
        )
        seconds += time.perf_counter() - start
        print(
            f"{name:32} hashes: {photos.score(hashed)}; with the CNN: "
            f"{photos.score(embedded)}",
            flush=True,
        )
    print(
        f"{len(list(work.glob('vectors/*/*'))) / seconds:.1f} photos a second, "
        "loading the model included"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["text", "photos"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--model", help=f"default: {TEXT_MODEL} or {PHOTO_MODEL}")
    options = parser.parse_args()
    if options.what == "text" and not options.sets:
        parser.error("name at least one set")
    with tempfile.TemporaryDirectory() as work:
        if options.what == "photos":
            measure_photos(options.folder, options.model or PHOTO_MODEL, Path(work))
        else:
            for name in options.sets:
                measure_text(
                    options.folder / name, options.model or TEXT_MODEL, Path(work)
                )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(f"peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
