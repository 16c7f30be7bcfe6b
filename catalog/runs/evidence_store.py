"""Where candidates and features are kept, for as long as their inputs stay the same."""

import hashlib
import json
from pathlib import Path
from typing import Any

from catalog.clusters.pairs import RECORDS_FILE
from catalog.models import Dataset
from dedup_engine.evidence import FITTED
from dedup_engine.photos.album import NAMES_FILE

BASIS_FILE = "basis.json"
# The parts that hold records' text. Only further matching needs them.
WITH_TEXT = (FITTED, NAMES_FILE)


def digest(*facts: object) -> str:
    return hashlib.blake2b(
        json.dumps(facts, sort_keys=True).encode(), digest_size=10
    ).hexdigest()


def evidence_folder(dataset: Dataset, records_changed: int | None = None) -> Path:
    """For the records as they are, or as they were at an earlier change."""
    records = records_changed or dataset.records_changed
    return (
        dataset.folder
        / "evidence"
        / digest(records, recipe_of(dataset), dataset.other_inputs)
    )


def newest_first(dataset: Dataset) -> list[Path]:
    folders = (
        path.parent for path in dataset.folder.glob(f"evidence/*/{RECORDS_FILE}")
    )
    return sorted(folders, key=lambda folder: -(folder / RECORDS_FILE).stat().st_mtime)


def save_basis(folder: Path, dataset: Dataset, can_be_built_on: bool) -> None:
    basis = {
        "recipe": recipe_of(dataset) if can_be_built_on else None,
        "records_changed": dataset.records_changed,
        "other_inputs": dataset.other_inputs,
    }
    (folder / BASIS_FILE).write_text(json.dumps(basis), encoding="utf-8")


def basis_of(folder: Path) -> dict[str, Any]:
    """The state of the dataset that some evidence was gathered on."""
    path = folder / BASIS_FILE
    return json.loads(path.read_bytes()) if path.exists() else {}


def recipe_of(dataset: Dataset) -> str:
    """What must be unchanged for earlier work on other records to be of use."""
    return digest(
        dataset.matcher_settings.fingerprint(),
        _lookups(dataset),
        dataset.other_inputs.get("full"),
    )


def _lookups(dataset: Dataset) -> tuple[object, ...]:
    return (
        dataset.fetch_photos,
        dataset.geocode,
        dataset.text_model,
        dataset.photo_model,
    )
