"""Find duplicate records. `dedupe` and `link` do it in one call, and modules by stages.

`pipeline` shows the whole way. This is a plain library: it imports no other package of
Twinsift, and no Django, Celery or database. Records are positions in a table that is
sorted by source and id, and pairs are arrays of those.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dedup_engine.library import Result, dedupe, link

__all__ = ["Result", "dedupe", "link"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing a light module does not import CatBoost.
    if name in __all__:
        from dedup_engine import library

        return getattr(library, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
