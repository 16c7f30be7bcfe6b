"""A dataset's settings, rules and model as one JSON file, which holds no record."""

import hashlib
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from dedup_engine.errors import EngineError
from dedup_engine.model import MODEL_FILE, TREES_FILE, Model
from dedup_engine.phrases import _
from dedup_engine.settings import FEATURE_VERSION

FORMAT = 1


@dataclass
class Setup:
    settings: dict[str, Any]
    model: Model | None = None

    def to_json(self) -> str:
        content: dict[str, Any] = {"settings": self.settings, "model": None}
        if self.model:
            with TemporaryDirectory() as folder:
                self.model.save(Path(folder))
                files = {
                    path.name: b64encode(path.read_bytes()).decode()
                    for path in Path(folder).iterdir()
                }
            content["model"] = {"files": files, "sha256": _digest(files)}
        return json.dumps({"twinsift": FORMAT, **content}, ensure_ascii=False, indent=1)

    @classmethod
    def from_json(cls, raw: bytes) -> Self:
        try:
            content = json.loads(raw)
            version, settings = content["twinsift"], dict(content["settings"])
            stored = content["model"]
            is_whole = not stored or _digest(stored["files"]) == stored["sha256"]
            model = _model(stored["files"]) if stored and is_whole else None
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise EngineError(
                _("This is not a setup that Twinsift exported.")
            ) from error
        if not is_whole:
            raise EngineError(_("The setup’s model is damaged. Export it again."))
        if version != FORMAT or (model and model.feature_version != FEATURE_VERSION):
            raise EngineError(
                _(
                    "The setup comes from another release. Export it again from this "
                    "one."
                )
            )
        return cls(settings, model)


def _digest(files: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


def _model(files: dict[str, str]) -> Model:
    with TemporaryDirectory() as folder:
        for name in (MODEL_FILE, TREES_FILE):
            Path(folder, name).write_bytes(b64decode(files.get(name, "")))
        return Model.load(Path(folder))
