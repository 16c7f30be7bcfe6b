"""How a file's columns become a dataset's columns."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.models.datasets import ID, SOURCE
from dedup_engine.schema import Kind, infer_kinds

CLUSTER_ID = "cluster_id"
# An imported cluster id is kept under this name, since export writes its own. It is
# never compared.
IMPORTED_CLUSTER_ID = "imported_cluster_id"

Columns = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """The name in the dataset of each column of a file, and its kind or role."""

    names: list[str]
    kind_of: dict[str, str]  # also for the dataset's columns that the file lacks

    @property
    def kinds(self) -> list[str]:
        return [self.kind_of[name] for name in self.names]

    def position(self, role: str) -> int | None:
        return self.kinds.index(role) if role in self.kinds else None


def lay_out(sheet: Sheet, known: Columns, chosen: Mapping[str, str]) -> Layout:
    """A column's kind is the one chosen for it, else the one it has in the dataset,
    else inferred.
    """
    kind_of = {column[0]: column[1] for column in known}
    names = _dataset_names(sheet.columns, list(kind_of))
    for column, kind in chosen.items():
        header = _match(column, sheet.columns)
        name = (
            names[sheet.columns.index(header)]
            if header
            else _match(column, list(kind_of))
        )
        if name is None:
            raise _unknown_column(column, sheet.columns)
        kind_of[name] = _checked_kind(name, kind, kind_of.get(name))
    for role in (ID, SOURCE):
        holders = [name for name in names if kind_of.get(name) == role]
        if len(holders) > 1:
            raise Refusal(
                _("Only one column can be the %(role)s, not %(names)s.")
                % {"role": role, "names": ", ".join(holders)}
            )
        if not holders and (
            header := _match(role, [name for name in names if name not in kind_of])
        ):
            kind_of[header] = role
    kind_of.update(
        {
            name: Kind.ignore.value
            for name in names
            if name.startswith(IMPORTED_CLUSTER_ID)
        }
    )
    unknown = {
        name: [row[at] for row in sheet.rows]
        for at, name in enumerate(names)
        if name not in kind_of
    }
    kind_of.update({name: kind.value for name, kind in infer_kinds(unknown).items()})
    return Layout(
        names,
        {name: kind_of[name] for name in (*(name for name, _kind in known), *names)},
    )


def with_kinds(known: Columns, chosen: Mapping[str, str]) -> list[list[str]]:
    kind_of = {column[0]: column[1] for column in known}
    for column, kind in chosen.items():
        name = _match(column, list(kind_of))
        if name is None:
            raise _unknown_column(column, list(kind_of))
        kind_of[name] = _checked_kind(name, kind, kind_of[name])
    return [[name, kind] for name, kind in kind_of.items()]


def read_schema(path: Path) -> dict[str, str]:
    """The `[columns]` table of a TOML file."""
    try:
        kinds = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("columns")
    except (OSError, ValueError) as error:
        raise Refusal(
            _("The schema %(path)s cannot be read: %(error)s")
            % {"path": path, "error": error}
        ) from error
    if not isinstance(kinds, dict):
        raise Refusal(_("The schema %(path)s has no [columns] table.") % {"path": path})
    return {column: str(kind) for column, kind in kinds.items()}


def _dataset_names(headers: list[str], known: list[str]) -> list[str]:
    names: list[str] = []
    for header in headers:
        if header.strip().casefold() == CLUSTER_ID:
            name = IMPORTED_CLUSTER_ID
            while name in headers or name in names:
                name += "_"
        else:
            name = _match(header, known) or header
            if name != header and (name in headers or name in names):
                name = header
        names.append(name)
    return names


def _match(wanted: str, names: Sequence[str]) -> str | None:
    """The name that is `wanted`, in any letter case."""
    if wanted in names:
        return wanted
    return next(
        (
            name
            for name in names
            if name.strip().casefold() == wanted.strip().casefold()
        ),
        None,
    )


def _checked_kind(column: str, kind: str, present: str | None) -> str:
    kind = kind.strip().lower()
    if kind not in (*Kind, ID, SOURCE):
        raise Refusal(
            _("“%(kind)s” is not a kind of column (for %(column)s). Kinds: %(kinds)s.")
            % {"kind": kind, "column": column, "kinds": ", ".join(Kind)}
        )
    if present and kind != present and {kind, present} & {ID, SOURCE}:
        raise Refusal(
            _(
                "Column %(column)s cannot change from %(present)s to %(kind)s: ids "
                "and sources identify the records."
            )
            % {"column": column, "present": present, "kind": kind}
        )
    return Kind.ignore.value if column.startswith(IMPORTED_CLUSTER_ID) else kind


def _unknown_column(column: str, names: Sequence[str]) -> Refusal:
    return Refusal(
        _("There is no column “%(column)s”. Columns: %(all)s.")
        % {"column": column, "all": ", ".join(names)}
    )
