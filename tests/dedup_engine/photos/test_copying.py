import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from dedup_engine.errors import EngineError
from dedup_engine.photos import copying
from dedup_engine.photos.copying import copy_photos
from tests.dedup_engine.photos.pictures import jpeg


def files(folder: Path) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if not path.is_dir()
    )


def zipped(path: Path, entries: dict[str, bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("packing", ["", "zip", "gztar"])
def test_only_pictures_are_copied_and_keep_their_paths(
    tmp_path: Path, packing: str
) -> None:
    source, target = tmp_path / "source", tmp_path / "target"
    (source / "flat 1").mkdir(parents=True)
    for name in ("a.JPG", "flat 1/кухня.jpg", "notes.txt", "._a.jpg"):
        (source / name).write_bytes(jpeg(1))
    packed = (
        Path(shutil.make_archive(str(source), packing, source)) if packing else source
    )
    assert copy_photos(packed, target) == 2
    assert files(target) == ["a.JPG", "flat 1/кухня.jpg"]
    assert (target / "a.JPG").read_bytes() == jpeg(1)


def test_links_are_passed_over(tmp_path: Path) -> None:
    source = tmp_path / "source"
    source.mkdir()
    (source / "a.jpg").write_bytes(jpeg(1))
    (tmp_path / "outside.jpg").write_bytes(jpeg(2))
    (source / "link.jpg").symlink_to(tmp_path / "outside.jpg")
    with tarfile.open(tmp_path / "photos.tar", "w") as tar:
        tar.add(source, ".")
    for given in (source, tmp_path / "photos.tar"):
        copy_photos(given, tmp_path / "target")
    assert files(tmp_path / "target") == ["a.jpg"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a.jpg": b"1", "../b.jpg": b"1"}, "leads outside"),
        ({"a.jpg": b"1", "..\\b.jpg": b"1"}, "leads outside"),
        ({"a.jpg": b"1", "C:/b.jpg": b"1"}, "leads outside"),
        ({"a.jpg": bytes(6000)}, "larger than"),
        ({f"{n}.jpg": bytes(5000) for n in range(9)}, "far more than its own size"),
        ({"notes.txt": b"1"}, "no pictures"),
    ],
)
def test_a_refused_archive_leaves_nothing(
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    entries: dict[str, bytes],
    message: str,
) -> None:
    monkeypatch.setattr(copying, "MOST_BYTES", 5000)
    monkeypatch.setattr(copying, "ALWAYS_ALLOWED_BYTES", 10_000)
    with pytest.raises(EngineError, match=f"mine.zip .*{message}"):
        copy_photos(
            zipped(tmp_path / "upload", entries), tmp_path / "target", "mine.zip"
        )
    assert files(tmp_path) == ["upload"]


def test_a_damaged_absent_or_foreign_file_is_refused_by_name(tmp_path: Path) -> None:
    data = zipped(tmp_path / "damaged.zip", {"a.jpg": jpeg(1)}).read_bytes()
    (tmp_path / "damaged.zip").write_bytes(data[:200] + bytes(50) + data[250:])
    (tmp_path / "table.csv").write_text("id\n1\n")
    for name in ("damaged.zip", "table.csv", "absent"):
        with pytest.raises(EngineError, match=name):
            copy_photos(tmp_path / name, tmp_path / "target")
