"""Records as the engine takes them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Table:
    """Raw text by column, with "" for an absent value.

    Sort by (source, id), so that row order changes nothing.
    """

    ids: list[str]
    sources: list[str]
    columns: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int]) -> "Table":
        def taken(cells: list[str]) -> list[str]:
            return [cells[row] for row in rows]

        return Table(
            taken(self.ids),
            taken(self.sources),
            {name: taken(cells) for name, cells in self.columns.items()},
        )

    def joined(self, other: "Table") -> "Table":
        """With the other's rows after its own, under its own columns."""
        blank = [""] * len(other)
        return Table(
            self.ids + other.ids,
            self.sources + other.sources,
            {
                name: cells + other.columns.get(name, blank)
                for name, cells in self.columns.items()
            },
        )
