import io

import numpy as np
from PIL import Image

from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table

SETTINGS = Settings({"photos": Kind.photos})


def picture(seed: int) -> Image.Image:
    """Smooth random blotches."""
    blotches = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize((240, 180), Image.Resampling.BICUBIC)


def jpeg(seed: int) -> bytes:
    file = io.BytesIO()
    picture(seed).save(file, "JPEG")
    return file.getvalue()


def table_of(*cells: str) -> Table:
    return Table(
        [str(row) for row in range(len(cells))],
        [""] * len(cells),
        {"photos": list(cells)},
    )
