from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from dedup_engine.library import dedupe, make_table
from dedup_engine.photos import reading
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.hashing import VIEWS, WORDS
from dedup_engine.photos.references import split_references
from dedup_engine.photos.search import group_pictures
from dedup_engine.photos.store import PhotoStore
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Settings
from tests.dedup_engine.photos.pictures import SETTINGS, jpeg, picture, table_of


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def store(tmp_path: Path, folder: Path) -> PhotoStore:
    return PhotoStore(tmp_path / "cache", [folder])


def names(store: PhotoStore, *cells: str) -> list[str]:
    return [
        split_references(cell)[0]
        for cell in add_photos(table_of(*cells), SETTINGS, store)[0].columns["photos"]
    ]


@pytest.mark.parametrize(
    ("cell", "references"),
    [
        (
            "a.jpg,b.PNG; my flat/c 1.jpeg|d.webp",
            ["a.jpg", "b.PNG", "my flat/c 1.jpeg", "d.webp"],
        ),
        (
            "http://x.test/w_9,h_6/1,https://x.test/2 http://x.test/3",
            ["http://x.test/w_9,h_6/1", "https://x.test/2", "http://x.test/3"],
        ),
        ('["a, b.jpg", "a, b.jpg"]', ["a, b.jpg"]),
        ("['a.jpg', 'b.jpg']", ["a.jpg", "b.jpg"]),
        ("[]", []),
        ("N/A", []),
    ],
)
def test_a_cell_is_split_into_references(cell: str, references: list[str]) -> None:
    assert split_references(cell) == references


def test_edited_copies_take_one_name_and_other_photos_keep_theirs(
    store: PhotoStore, folder: Path
) -> None:
    original, marked, turned = picture(1), picture(1), Image.Exif()
    original.save(folder / "a.png")
    original.reduce(2).save(folder / "b.jpg", quality=25)
    original.crop((14, 0, 228, 162)).save(folder / "c.jpg")
    ImageDraw.Draw(marked).text((20, 150), "AGENCY", "white", font_size=20)
    marked.save(folder / "d.webp")
    turned[ExifTags.Base.Orientation] = 6
    original.rotate(90, expand=True).save(folder / "e.jpg", exif=turned)
    picture(2).save(folder / "f.jpg")
    assert names(store, "a.png", "b.jpg", "c.jpg", "d.webp", "e.jpg", "f.jpg") == [
        "a.png"
    ] * 5 + ["f.jpg"]


def test_blank_pictures_are_not_alike(store: PhotoStore, folder: Path) -> None:
    for colour in ("white", "grey"):
        Image.new("RGB", (50, 50), colour).save(folder / f"{colour}.png")
    assert names(store, "white.png", "grey.png") == ["white.png", "grey.png"]


def test_the_search_finds_planted_copies_and_a_picture_with_hundreds() -> None:
    rng = np.random.default_rng(0)
    hashes = rng.integers(0, 2**64, (1000, VIEWS, WORDS), dtype=np.uint64)
    sources = np.r_[np.arange(500), np.arange(200), np.full(300, 499)]
    noise = np.packbits(rng.random((500, 64 * WORDS)) < 0.04, axis=1).view(np.uint64)
    hashes[500:, 0] = hashes[sources[500:], 7] ^ noise
    assert group_pictures(hashes).tolist() == sources.tolist()


def test_bad_photos_are_counted_and_fail_nothing(
    store: PhotoStore, folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(reading, "MOST_PIXELS", 100_000)
    outside = folder.parent / "outside.jpg"
    for path, data in {
        outside: jpeg(1),
        folder / "ok.jpg": jpeg(2),
        folder / "cut.jpg": jpeg(3)[:900],
    }.items():
        path.write_bytes(data)
    (folder / "link.jpg").symlink_to(outside)
    Image.new("1", (400, 400)).save(folder / "huge.png")
    bad = [
        "cut.jpg",
        "gone.jpg",
        "nul\0.jpg",
        "../outside.jpg",
        str(outside),
        "link.jpg",
        "huge.png",
        "http://x.test/1",
    ]
    counts = add_photos(table_of("ok.jpg", *bad), SETTINGS, store)[1]
    assert (
        counts.items()
        >= {
            "read": 1,
            "unreadable": 1,
            "missing": 2,
            "refused": 4,
            "not_fetched": 1,
        }.items()
    )
    assert not any(map(store.picture, bad))


def test_a_photo_is_decoded_once_until_it_is_replaced(
    store: PhotoStore, folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    decoded, decode = [], reading.decode
    monkeypatch.setattr(
        reading, "decode", lambda data: decoded.append(data) or decode(data)
    )
    picture(1).resize((1600, 1200)).save(folder / "a.jpg")
    assert store.picture("a.jpg") is None
    for _ in range(2):
        names(store, "a.jpg")
    assert len(decoded) == 1
    with Image.open(store.picture("a.jpg")) as shown:
        assert (shown.format, shown.size) == ("JPEG", (640, 480))
    picture(2).save(folder / "a.jpg")
    names(store, "a.jpg")
    assert len(decoded) == 2


def test_a_rare_picture_makes_a_candidate_of_records_with_nothing_else_in_common(
    tmp_path: Path,
) -> None:
    rows = [
        {
            "id": f"{n:02}",
            "name": f"{'ab'[n % 2] * 9} {n}",
            "photos": f"{n}.jpg; logo.jpg",
        }
        for n in range(60)
    ]
    rows[59]["photos"] = "0.jpg"
    table, _ = make_table(rows)
    evidence = gather_evidence(
        table, Settings(infer_kinds(table.columns), neighbours=2), workspace=tmp_path
    )
    assert evidence.rows(evidence.find([0], [59]))[0] >= 0
    assert len(evidence.left) < 400


def test_a_rare_picture_merges_listings_and_a_stock_photo_does_not() -> None:
    pair = [
        {"area": "50", "rooms": "2", "price": price, "photos": "a.jpg"}
        for price in ("200000", "195000")
    ]
    others = [{"area": str(area), "photos": "a.jpg"} for area in (25, 33, 70, 95)]
    assert dedupe(pair, preset="listings").groups == [[0, 1]]
    assert dedupe(pair + others, preset="listings").groups == []
