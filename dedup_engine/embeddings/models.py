"""Pretrained models, by hub name or folder.

PyTorch is imported only when something has to be embedded.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from dedup_engine.arrays import Floats
from dedup_engine.errors import EngineError

# Gives a row for each text, or for each path of a picture.
Encoder = Callable[[Sequence[str]], Floats]


def load_text_model(name: str) -> Encoder:
    with _loading(name):
        from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found, unused-ignore]

        model = SentenceTransformer(name, trust_remote_code=False)
    return lambda texts: np.asarray(model.encode(list(texts), show_progress_bar=False))


def load_photo_model(name: str) -> Encoder:
    with _loading(name):
        import torch  # type: ignore[import-not-found, unused-ignore]
        from transformers import AutoImageProcessor, AutoModel  # type: ignore[import-not-found, unused-ignore]

        prepare = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, trust_remote_code=False).eval()

    def encode(paths: Sequence[str]) -> Floats:
        with torch.inference_mode():
            output = model(
                **prepare(
                    images=[_picture(path) for path in paths], return_tensors="pt"
                )
            )
        if getattr(output, "pooler_output", None) is None:
            raise EngineError(
                f'The model "{name}" gives no single vector for a picture. Try '
                "microsoft/resnet-50."
            )
        return output.pooler_output.flatten(1).float().numpy()

    return encode


def model_key(name: str) -> str:
    """What cached vectors are filed under. New weights in a folder change it."""
    files = (
        sorted(path for path in Path(name).rglob("*") if path.is_file())
        if Path(name).is_dir()
        else []
    )
    return "|".join(
        [name, *(f"{path.name} {path.stat().st_mtime_ns}" for path in files)]
    )


def _picture(path: str) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise EngineError(
            f'The model "{name}" needs the embeddings extra, which is not installed '
            f"({error.name} is missing). "
            "Run `uv sync --extra embeddings` or `pip install '.[embeddings]'`, or "
            "clear the dataset's model setting."
        ) from error
    except Exception as error:
        # Hub clients and model classes each have errors of their own.
        reason = str(error).strip().partition("\n")[0]
        raise EngineError(
            f'The model "{name}" could not be loaded from a folder or the hub: {reason}'
        ) from error
