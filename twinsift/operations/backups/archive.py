"""What a backup holds: one zip file, of a manifest, the tables, and files of the data
folder.
"""

import json
from dataclasses import asdict, dataclass
from typing import Self
from zipfile import ZipFile

from catalog.errors import Refusal

FORMAT = 1
MANIFEST, TABLES, FILES = "manifest.json", "tables/", "files/"
# What is taken from the data folder.
FOLDERS = ("datasets", "uploads")
# Never restored. Release 0.1.0 wrote it, and wants one, even if empty, to restore.
SECRET_KEY = "secret-key"
# Rows that mean something only to running processes, or that would sign a reader in.
LEFT_OUT = {
    "catalog.Chunk",
    "catalog.MatchRequest",
    "operations.Heartbeat",
    "sessions.Session",
}


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: int


@dataclass(frozen=True)
class Manifest:
    version: str
    created_at: str
    migrations: set[tuple[str, str]]
    tables: dict[str, Table]
    files: int

    def write(self, archive: ZipFile) -> None:
        facts = {
            "format": FORMAT,
            **asdict(self),
            "migrations": sorted(self.migrations),
        }
        archive.writestr(MANIFEST, json.dumps(facts, indent=1))

    @classmethod
    def read(cls, archive: ZipFile) -> Self:
        try:
            facts = json.loads(archive.read(MANIFEST))
            if facts.pop("format") != FORMAT:
                raise Refusal(
                    f"The backup was made by a later Twinsift ({facts['version']}). "
                    "Restore it with that."
                )
            facts["migrations"] = {(app, name) for app, name in facts["migrations"]}
            facts["tables"] = {
                name: Table(**table) for name, table in facts["tables"].items()
            }
            return cls(**facts)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            # One that is cut short may open as an archive that it holds.
            raise Refusal(
                "This is not a file that `twinsift backup` made, or it is damaged."
            ) from error

    @property
    def summary(self) -> str:
        return (
            f"{sum(table.rows for table in self.tables.values()):,} rows and "
            f"{self.files:,} files"
        )
