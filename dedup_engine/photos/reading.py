"""A photo decoded once: its display copy is cached, with the hashes in the JPEG's
comment.
"""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dedup_engine.array_files import replacing
from dedup_engine.photos.hashing import VIEWS, WORDS, Hashes, hash_views
from dedup_engine.photos.store import PhotoError, PhotoStore, Problem

DISPLAY_SIZE = (640, 640)
# As decoded: a JPEG is decoded at down to an eighth of its width. Pillow itself refuses
# 179 million, and warns from half that.
MOST_PIXELS = 70_000_000
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Other decoders are never handed a stranger's bytes.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")
# Change this with the hash, so that cached ones are made again.
_MARK = b"twinsift hash 1:"


def read_hashes(store: PhotoStore, reference: str) -> Hashes:
    """Raises PhotoError for a photo that cannot be used.

    Failures are not cached, so the next run tries again.
    """
    path = store.cached_at(reference)
    if (cached := _cached_hashes(path)) is not None:
        return cached
    image = decode(store.original(reference))
    hashes, copy = hash_views(image), io.BytesIO()
    image.save(copy, "JPEG", quality=82, comment=_MARK + hashes.tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(copy.getvalue())
    return hashes


def decode(data: bytes) -> Image.Image:
    """The picture upright, at display size, on white, and without its metadata."""
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        image.draft("RGB", DISPLAY_SIZE)
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "I;16":
            image = _in_eight_bits(image)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail(DISPLAY_SIZE)
    except Image.DecompressionBombError as error:
        raise PhotoError(Problem.refused, "the picture has too many pixels") from error
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise PhotoError(Problem.unreadable, "not a readable picture") from error
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips the levels, which leaves nearly all white."""
    levels = np.asarray(image)
    grey = (levels >> 8).astype(np.uint8)
    grey[levels == image.info.get("transparency", -1)] = 255
    return Image.fromarray(grey)


def _cached_hashes(path: Path) -> Hashes | None:
    try:
        with Image.open(path, formats=["JPEG"]) as image:
            comment = image.info.get("comment", b"")
    except OSError:
        return None
    return (
        np.frombuffer(comment, "<u8", offset=len(_MARK)).reshape(VIEWS, WORDS)
        if comment.startswith(_MARK)
        else None
    )
