import io

import numpy as np
import pytest
from PIL import Image

from dedup_engine.photos.reading import decode
from dedup_engine.photos.references import split_references
from dedup_engine.schema import PICTURE_TYPES, Kind, infer_kinds

RAMP = np.tile(np.arange(256, dtype=np.uint16), (40, 1))


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("suffix", PICTURE_TYPES)
def test_each_type_is_recognised_split_and_decoded(suffix):
    names = [f"flat 1/a.{suffix}", f"b.{suffix.upper()}", f"c.{suffix}"]
    for joint in ",; ":
        assert split_references(joint.join(names)) == names
    assert infer_kinds({"attached": names}) == {"attached": Kind.photos}
    kind = Image.registered_extensions()[f".{suffix}"]
    assert decode(saved(Image.new("RGB", (30, 20)), kind)).size == (30, 20)


def test_a_png_of_sixteen_bits_keeps_its_greys_and_its_transparency():
    shown = decode(saved(Image.fromarray(RAMP * 257), "PNG", transparency=5 * 257))
    assert (np.asarray(shown)[..., 0] == np.where(RAMP == 5, 255, RAMP)).all()


@pytest.mark.parametrize(
    ("size", "kind"),
    [((8160, 6144), "JPEG"), ((8160, 6144), "PNG"), ((12000, 9000), "JPEG")],
)
def test_a_phones_photo_is_read(size, kind):
    assert decode(saved(Image.new("L", size, 90), kind)).width == 640
