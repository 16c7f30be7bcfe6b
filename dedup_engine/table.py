"""Records as the engine takes them."""

from dataclasses import dataclass


@dataclass
class Table:
    """Raw text by column, with "" for an absent value. Sort by (source, id), so that row order changes nothing."""

    ids: list[str]
    sources: list[str]
    columns: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.ids)
