"""Find duplicate records. `dedupe` does it in one call; the modules do it stage by stage."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dedup_engine.library import Result, dedupe

__all__ = ["Result", "dedupe"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing a light module does not import CatBoost.
    if name in __all__:
        from dedup_engine import library

        return getattr(library, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
