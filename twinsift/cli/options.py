"""Arguments and options that several commands take."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from catalog import datasets
from catalog.datasets.columns import read_schema
from catalog.files.writing import check_destination
from dedup_engine.settings import Preset, Scope

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class Share(click.FloatRange):
    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        share = super().convert(value, param, ctx)
        if math.isnan(share):  # it passes every comparison with a bound
            self.fail("it is not a number.", param, ctx)
        return share


def _destination(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
    check_destination(path)
    return path


dataset = click.argument(
    "dataset", callback=lambda _context, _option, name: datasets.find(name)
)
file = click.argument("file", type=click.Path(path_type=Path))
out = click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    callback=_destination,
    help="The file to write: .csv, .tsv, .xlsx, .jsonl or .parquet.",
)
reading = together(
    click.option(
        "--sheet",
        help="A workbook's sheet, XML's element of a record, or JSON's array.",
    ),
    click.option("--encoding", help="The file's encoding, where it was guessed wrong."),
    click.option(
        "--delimiter", help="The character between cells, where it was guessed wrong."
    ),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        help="The row with the column names; 0 for none.",
    ),
)
matching = together(
    click.option(
        "--preset",
        type=click.Choice([preset.value for preset in Preset]),
        help="The kind of data.",
    ),
    click.option(
        "--scope",
        type=click.Choice([scope.value for scope in Scope]),
        help="Which pairs may match.",
    ),
    click.option(
        "--reference", metavar="SOURCE", help="The source that is a master list."
    ),
    click.option(
        "--schema",
        type=click.Path(path_type=Path),
        callback=lambda _context, _option, path: read_schema(path) if path else {},
        help="A TOML file with [columns] for kinds, [mapping] and [rules].",
    ),
)


def with_schema(given: dict[str, Any]) -> dict[str, Any]:
    """The options, with what the schema's tables give in place of it."""
    return {name: given[name] for name in given if name != "schema"} | given["schema"]
