"""How often an edited copy of a photo is recognised, and how often two different photos
are confused.

    uv run python -m benchmarks.photos FOLDER

FOLDER holds JPEG photos. Each kind of edit is matched on its own, among all the
originals.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.references import split_references
from dedup_engine.photos.store import PhotoStore
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table

SETTINGS = Settings({"photos": Kind.photos})
Edit = Callable[[Image.Image, Random], Image.Image]


def crop(least: float, most: float) -> Edit:
    def edit(image: Image.Image, rng: Random) -> Image.Image:
        left, top, right, bottom = (
            rng.uniform(least, most) * size for size in image.size * 2
        )
        return image.crop((left, top, image.width - right, image.height - bottom))

    return edit


def watermark(image: Image.Image, rng: Random) -> Image.Image:
    marked, font = image.copy(), ImageFont.load_default(image.width // 10)
    centre = image.width / 2, image.height * rng.uniform(0.3, 0.7)
    ImageDraw.Draw(marked, "RGBA").text(
        centre, "AGENCY HOMES", (255, 255, 255, 140), font, anchor="mm"
    )
    return marked


def logo(image: Image.Image, rng: Random) -> Image.Image:
    marked = image.copy()
    marked.paste(
        (200, 30, 30), (int(image.width * 0.7), int(image.height * 0.85), *image.size)
    )
    return marked


# Each edit, and the JPEG quality that its result is saved at.
EDITS: dict[str, tuple[Edit, int]] = {
    "JPEG quality 20": (lambda image, rng: image, 20),
    "half size": (lambda image, rng: image.reduce(2), 70),
    "30% brighter": (
        lambda image, rng: ImageEnhance.Brightness(image).enhance(1.3),
        70,
    ),
    "watermark across the middle": (watermark, 70),
    "opaque logo in a corner": (logo, 70),
    "0-10% cropped from each edge": (crop(0, 0.1), 70),
    "the same, with a watermark": (
        lambda image, rng: watermark(crop(0, 0.1)(image, rng), rng),
        50,
    ),
    "10-20% cropped from each edge": (crop(0.1, 0.2), 70),
    "turned by 3 degrees": (
        lambda image, rng: image.rotate(3, Image.Resampling.BILINEAR),
        70,
    ),
    "mirrored": (lambda image, rng: ImageOps.mirror(image), 70),
}


def distinct_photos(folder: Path) -> list[Image.Image]:
    """The folder's photos without its own repeats, which are found by their pixels and
    not by any hash.
    """
    images = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.jp*g"))]
    if len(images) < 2:
        raise SystemExit(f"{folder} needs at least two JPEG photos")
    pixels = [
        np.asarray(image.convert("L").resize((24, 24))).ravel() for image in images
    ]
    repeats = set(np.triu(np.corrcoef(pixels) > 0.97, k=1).nonzero()[1])
    return [image for place, image in enumerate(images) if place not in repeats]


def edited_tables(
    images: list[Image.Image], folder: Path, names: list[str]
) -> Iterator[tuple[str, Table]]:
    """For each edit, a table with a record for each original, then for each copy."""
    for place, image in enumerate(images):
        image.save(folder / f"original-{place}.jpg", quality=92)
    for number, name in enumerate(names):
        (edit, quality), rng = EDITS[name], Random(name)
        for place, image in enumerate(images):
            edit(image, rng).save(folder / f"{number}-{place}.jpg", quality=quality)
        files = [
            f"{prefix}-{place}.jpg"
            for prefix in ("original", number)
            for place in range(len(images))
        ]
        yield name, Table(files, [""] * len(files), {"photos": files})


def score(table: Table) -> str:
    names = np.array([split_references(cell)[0] for cell in table.columns["photos"]])
    hits = int(np.equal(*names.reshape(2, -1)).sum())
    sizes = np.unique(names, return_counts=True)[1]
    false = int((sizes * (sizes - 1) // 2).sum()) - hits
    return f"found {200 * hits / len(names):5.1f}%, {false} false pairs"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    images = distinct_photos(parser.parse_args().folder)
    count = len(images)
    print(
        f"{count} distinct photos; {2 * count * (count - 1):,} pairs of different "
        "photos for each edit"
    )
    with tempfile.TemporaryDirectory() as work:
        seconds = 0.0
        for name, table in edited_tables(images, Path(work), list(EDITS)):
            start = time.perf_counter()
            matched, _ = add_photos(
                table, SETTINGS, PhotoStore(Path(work, name), [Path(work)])
            )
            seconds += time.perf_counter() - start
            print(f"{name:32} {score(matched)}", flush=True)
    print(f"{2 * count * len(EDITS) / seconds:.0f} photos a second with an empty cache")


if __name__ == "__main__":
    main()
