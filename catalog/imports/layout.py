"""How a file's columns become a dataset's columns.

A header goes where it is told to, else where it went before for that source, else to
the column of its name, else to one with like values, else to a new one.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from django.utils.translation import gettext as _

from catalog.datasets import columns, sources
from catalog.datasets.columns import CLUSTER_ID, IMPORTED_CLUSTER_ID
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.imports import matching_columns
from catalog.imports.options import Options
from catalog.models import Dataset
from catalog.models.datasets import ID, SOURCE
from dedup_engine.mapping.cells import mapped
from dedup_engine.mapping.identity import id_header, is_serial, same_name
from dedup_engine.schema import Kind, infer_kinds

Map = dict[str, list[str]]


class Layout:
    """With no `guess`, a header that is not known gets a column of its own."""

    def __init__(
        self, dataset: Dataset, sheet: Sheet, options: Options, guess: bool = True
    ) -> None:
        self.dataset, self.sheet = dataset, sheet
        self.known_sources = (
            sources.names(dataset, with_blank=True) if dataset.pk else []
        )
        # Also of the dataset's columns that the file lacks.
        self.kind_of: dict[str, str] = dict(dataset.columns)
        self.roles = dataset.role_columns
        self.headers = _renamed(sheet.columns, self.kind_of)
        self.notes: list[str] = []
        self._chosen = {self._find(name): kind for name, kind in options.kinds.items()}
        self.mapping: Map = {}
        self._state(options.mapping)
        self._stated = dict(self.mapping)
        self._find_sources(options.source or "")
        self._recall()
        self._find_id()
        if guess:
            self._guess()
        self._add_columns()

    def mapping_of(self, source: str) -> Map:
        """For every header that the file has, or that the source had before."""
        before = self.dataset.mapping_of(source).items()
        own = {one: to for one, to in before if one not in self._stated} | self._stated
        return own | {one: to for one, to in self.mapping.items() if one not in own}

    def headers_of(self, role: str, source: str) -> list[str]:
        mapping = self.mapping_of(source)
        return [
            header
            for header in self.headers
            if [self.kind_of.get(one) for one in mapping.get(header, ())] == [role]
        ]

    def source_of(self, row: Sequence[str]) -> str:
        at = self._source_at
        return self._spelt[self._given_source if at is None else row[at]]

    def cells_of(self, row: Sequence[str]) -> dict[str, str]:
        """By header, and with the source as the dataset spells it."""
        cells, source = dict(zip(self.headers, row, strict=True)), self.source_of(row)
        header = (
            self.roles.get(SOURCE)
            if self._source_at is None
            else self.headers[self._source_at]
        )
        if header and cells.get(header, "").strip() != source:
            cells[header] = source
        return cells

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        return dict(zip(self.headers, self.sheet.sample.values(), strict=True))

    @cached_property
    def sampled_sources(self) -> list[str]:
        return [self.source_of(row) for row in zip(*self.sample.values(), strict=True)]

    def sampled_ids(self) -> list[str]:
        headers = self.headers_of(ID, self.sources[0])
        return [cell.strip() for cell in self.sample[headers[0]]] if headers else []

    @property
    def free_headers(self) -> list[str]:
        return [header for header in self.headers if header not in self.mapping]

    def _find(self, name: str) -> str:
        """A header, or else a column of the dataset."""
        if header := same_name(name, self.sheet.columns):
            return self.headers[self.sheet.columns.index(header)]
        elsewhere = self.dataset.mapped_headers
        return columns.find(name, [*self.sheet.columns, *self.kind_of, *elsewhere])

    def _state(self, stated: columns.Names) -> None:
        for name, targets in stated.items():
            if (header := self._find(name)) in self.headers:
                found = [self._target(one) for one in columns.as_list(targets)]
                self.mapping[header] = found or [self._own_column(header)]
        for header, kind in self._chosen.items():
            kind = columns.checked_kind(header, kind, self.kind_of.get(header))
            if header in self.free_headers and header not in self.kind_of:
                if kind in (ID, SOURCE):
                    self._give_role(header, kind)
                elif kind == Kind.ignore:
                    self.mapping[header] = [header]
        kept = (one for one in self.free_headers if one.startswith(IMPORTED_CLUSTER_ID))
        self.mapping |= {header: [header] for header in kept}
        for role, column in self.roles.items():
            holders = [
                one for one in self.headers if self.mapping.get(one, [one]) == [column]
            ]
            if holders[1:] and not self.mapping.keys().isdisjoint(holders):
                raise Refusal(
                    _("Only one column can be the %(role)s, not %(names)s.")
                    % {"role": role, "names": ", ".join(holders)}
                )

    def _target(self, name: str) -> str:
        if name in (ID, SOURCE) and name not in self.kind_of:
            self.kind_of[self.roles.setdefault(name, name)] = name
            return self.roles[name]
        # A dataset's first file may name its columns as it likes.
        new = [] if self.dataset.columns else [name]
        return columns.find(name, [*self.kind_of, *self.headers, *new])

    def _own_column(self, header: str) -> str:
        if header not in self.kind_of:
            return header
        names = (f"{header}_{number}" for number in range(2, 10_000))
        return next(
            one for one in names if not same_name(one, [*self.kind_of, *self.headers])
        )

    def _give_role(self, header: str, role: str) -> None:
        self.mapping[header] = [self.roles.setdefault(role, header)]
        self.kind_of[self.roles[role]] = role

    def _holder(self, role: str) -> str | None:
        """The header that is known to have a role, or that is named for it."""
        for header in self.headers:
            if [
                self.kind_of.get(one) for one in self.mapping.get(header, [header])
            ] == [role]:
                return header
        unknown = [one for one in self.free_headers if one not in self._chosen]
        if named := same_name(role, set(unknown) - self.kind_of.keys()):
            self._give_role(named, role)
        return named

    def _find_sources(self, given: str) -> None:
        column = [self.roles.get(SOURCE)]
        before = (
            one
            for own in self.dataset.mappings.values()
            for one, to in own
            if to == column
        )
        header = self._holder(SOURCE)
        if not header and not given:
            header = next((one for one in before if one in self.free_headers), None)
            self.mapping |= {header: [self.roles[SOURCE]]} if header else {}
        if header and given:
            raise Refusal(
                _(
                    "The file has a source column, so its source cannot be given as "
                    "well."
                )
            )
        if given:
            name = self.roles.setdefault(SOURCE, SOURCE)
            if name in self.headers or self.kind_of.setdefault(name, SOURCE) != SOURCE:
                raise Refusal(
                    _("The column “%(name)s” is in the way of the source. Rename it.")
                    % {"name": name}
                )
        self._source_at = at = self.headers.index(header) if header else None
        self._given_source = given
        written = [given] if at is None else (row[at] for row in self.sheet.rows)
        self._spelt = sources.spellings(written, self.known_sources)
        self.sources = sorted(set(self._spelt.values()))

    @property
    def has_source_column(self) -> bool:
        return self._source_at is not None

    def _recall(self) -> None:
        """What one of the file's sources remembers serves the others too."""
        for source in self.sources:
            for header, targets in self.dataset.mapping_of(source).items():
                is_shared = header in self.kind_of and self.sources[1:]
                if header in self.free_headers and not is_shared:
                    self.mapping[header] = targets
        self.mapping |= {one: [one] for one in self.free_headers if one in self.kind_of}

    def _find_id(self) -> None:
        if self._holder(ID):
            return
        named = {
            header: [
                cell.strip() and f"{source}\0{cell}"
                for source, cell in zip(self.sampled_sources, cells, strict=True)
            ]
            if header in self.free_headers and header not in self._chosen
            else [""]
            for header, cells in self.sample.items()
        }
        if header := id_header(named):
            self._take_as_id(header)

    def _take_as_id(self, header: str) -> None:
        self._give_role(header, ID)
        self.notes.append(
            _("The column “%(name)s” was taken for the id, so it is not compared.")
            % {"name": header}
        )

    def _guess(self) -> None:
        if self.free_headers and self.dataset.kinds:
            found = matching_columns.find(
                self.dataset,
                self.sample,
                self.mapping,
                list(zip(self.sampled_sources, self.sampled_ids(), strict=False)),
                self._chosen,
            )
            # First, since the order of joined headers counts.
            self.mapping = found | {
                one: to for one, to in self.mapping.items() if one not in found
            }
        # A first column that is left over, where records are known to have ids.
        first = self.headers[0]
        is_new = set(self.sources).isdisjoint(self.known_sources)
        is_headerless = all(re.fullmatch(r"column_\d+", one) for one in self.headers)
        if (
            (is_headerless or (is_new and ID in self.roles))
            and first in set(self.free_headers) - self._chosen.keys()
            and self.headers[1:]
            and not self._holder(ID)
            and is_serial(self.sample[first])
        ):
            self._take_as_id(first)

    def _add_columns(self) -> None:
        self.mapping |= {header: [header] for header in self.free_headers}
        known = dict(self.dataset.columns)
        for name, kind in self._chosen.items():
            for column in self.mapping.get(name, [name] if name in known else []):
                self.kind_of[column] = columns.checked_kind(
                    column, kind, self.kind_of.get(column)
                )
        used = [column for header in self.headers for column in self.mapping[header]]
        kept = (one for one in used if one.startswith(IMPORTED_CLUSTER_ID))
        self.kind_of |= dict.fromkeys(kept, Kind.ignore.value)
        new: dict[str, list[str]] = defaultdict(list)
        if unknown := [
            column for column in dict.fromkeys(used) if column not in self.kind_of
        ]:
            moved = {one: to for one, to in self.mapping.items() if to != [one]}
            for row in zip(*self.sample.values(), strict=True):
                values = mapped(dict(zip(self.headers, row, strict=True)), moved)
                for column in unknown:
                    new[column].append(values[column])
        has_name = any(self.kind_of.get(column) == "name" for column in used)
        self.kind_of |= {
            name: kind.value for name, kind in infer_kinds(new, has_name).items()
        }
        order = (*known, *used, *self.kind_of)
        self.kind_of = {
            name: self.kind_of[name] for name in order if name in self.kind_of
        }


def _renamed(headers: list[str], known: Mapping[str, str]) -> list[str]:
    """As the dataset spells them, and with a cluster id under another name."""
    names: list[str] = []
    for header in headers:
        if header.casefold() == CLUSTER_ID:
            name = IMPORTED_CLUSTER_ID
            while name in headers or name in names:
                name += "_"
        else:
            name = header if header in known else same_name(header, known) or header
        names.append(name)
    return names
