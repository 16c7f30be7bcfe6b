"""A dataset's columns: their kinds, their rules, and the TOML that states them."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.models.datasets import ID, SOURCE
from dedup_engine.mapping.identity import same_name
from dedup_engine.rules import MOST_RULES, Effect
from dedup_engine.schema import Kind

CLUSTER_ID = "cluster_id"
# An imported cluster id is kept under this name, since export writes its own. It is
# never compared.
IMPORTED_CLUSTER_ID = "imported_cluster_id"
# A schema's tables, and the option that each gives.
TABLES = {"columns": "kinds", "mapping": "mapping", "rules": "rules"}

Columns = Sequence[Sequence[str]]
Names = Mapping[str, str | Sequence[str]]


def with_kinds(known: Columns, chosen: Mapping[str, str]) -> list[list[str]]:
    kind_of = {column[0]: column[1] for column in known}
    for column, kind in chosen.items():
        name = find(column, kind_of)
        kind_of[name] = checked_kind(name, kind, kind_of[name])
    return [[name, kind] for name, kind in kind_of.items()]


def with_rules(known: Columns, present: Names, chosen: Names) -> dict[str, list[str]]:
    """An effect that is not chosen keeps its columns."""
    if unknown := sorted(chosen.keys() - set(Effect)):
        raise Refusal(
            _("There is no rule “%(name)s”. Rules: %(all)s.")
            % {"name": unknown[0], "all": ", ".join(Effect)}
        )
    content = [name for name, kind in known if kind not in (ID, SOURCE)]
    rules = {
        effect: sorted({find(name, content) for name in as_list(names)})
        for effect, names in {**present, **chosen}.items()
        if names
    }
    if sum(map(len, rules.values())) > MOST_RULES:
        raise Refusal(
            _("There are more rules than the limit of %(limit)s.")
            % {"limit": MOST_RULES}
        )
    return rules


def as_list(names: str | Sequence[str]) -> list[str]:
    return list(filter(None, [names] if isinstance(names, str) else names))


def find(column: str, names: Iterable[str]) -> str:
    if (name := same_name(column, names := list(names))) is None:
        raise Refusal(
            _("There is no column “%(column)s”. Columns: %(all)s.")
            % {"column": column, "all": ", ".join(dict.fromkeys(names))}
        )
    return name


def read_schema(path: Path, tables: Iterable[str] = TABLES) -> dict[str, Any]:
    """The options that a TOML file gives, which may have these tables."""
    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Refusal(f"The schema {path} cannot be read: {error}") from error
    allowed = ", ".join(f"[{name}]" for name in tables)
    if not found:
        raise Refusal(f"The schema {path} is empty. It may have {allowed}.")
    for name, table in found.items():
        if name not in tables or not isinstance(table, dict):
            raise Refusal(
                f"The schema {path} cannot have “{name}” here, only {allowed}."
            )
        for key, value in table.items():
            parts = value if isinstance(value, list) and name != "columns" else [value]
            if not all(isinstance(part, str) for part in parts):
                raise Refusal(
                    f"In [{name}] of {path}, “{key}” needs text in quotes as its "
                    "value. A name with a dot in it needs quotes too."
                )
    return {TABLES[name]: table for name, table in found.items()}


def checked_kind(column: str, kind: str, present: str | None) -> str:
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
