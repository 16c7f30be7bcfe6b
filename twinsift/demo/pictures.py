"""The picture files of generated listings."""

from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from twinsift.demo.listings.photos import Illustrated, Shot
from twinsift.demo.listings.scenes import HEIGHT, WIDTH, paint


def draw_pictures(generated: Illustrated, folder: Path) -> int:
    """Write every file that the `photos` column names, unless it is there already.

    Gives how many are named.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, shot in generated.shots.items():
        if not (folder / name).exists():
            _develop(shot).save(folder / name, quality=shot.quality)
    return len(generated.shots)


def _develop(shot: Shot) -> Image.Image:
    left, top, right, bottom = shot.crop
    image = paint(shot.scene).crop(
        (left * WIDTH, top * HEIGHT, (1 - right) * WIDTH, (1 - bottom) * HEIGHT)
    )
    if shot.watermark:
        stamp = _stamp(shot.watermark)
        image.paste(
            stamp,
            (image.width - stamp.width - 8, image.height - stamp.height - 8),
            stamp,
        )
    return image


@cache
def _stamp(text: str) -> Image.Image:
    font = ImageFont.load_default(16)
    stamp = Image.new("RGBA", (round(font.getlength(text)) + 14, 24), (30, 34, 44, 110))
    ImageDraw.Draw(stamp).text((7, 2), text, (255, 255, 255, 230), font)
    return stamp
