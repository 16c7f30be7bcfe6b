"""Cache files, named by what they were made from."""

import hashlib
import uuid
from pathlib import Path


def cache_path(folder: Path, key: str, suffix: str) -> Path:
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=16).hexdigest()
    return folder / digest[:2] / f"{digest[2:]}{suffix}"


def write_whole(path: Path, data: bytes) -> None:
    """Another process sees the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
