"""Commands that take records in, and give the result back."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path, PurePath
from typing import IO, Any

import click
from django.db import transaction

from annotation import record_changes
from catalog import datasets, erasures
from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.exporting import FILE_TYPES, SHAPES, export_table
from catalog.files.reading import FORMATS, READING_OPTIONS
from catalog.files.sheet import Sheet, excerpt
from catalog.imports import importing
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.models import Dataset
from catalog.records import photos
from catalog.runs import overview
from catalog.runs.findings import FLAGS
from dedup_engine.mapping.identity import same_name
from dedup_engine.progress import counting, silent
from evaluation import setups
from twinsift.cli import endpoints, options
from twinsift.cli.data import match
from twinsift.cli.endpoints import Destination
from twinsift.cli.terminal import say, showing_progress
from twinsift.operations import tidying

_importing = options.together(
    options.matching,
    click.option(
        "--source", help="The source of every row, for a file with no source column."
    ),
    click.option(
        "--photos",
        "pictures",
        type=click.Path(exists=True, path_type=Path),
        help="A folder or archive of the photos.",
    ),
    click.option(
        "--replace-source",
        is_flag=True,
        help="Withdraw the records that the file's sources no longer list.",
    ),
    click.option(
        "--force",
        is_flag=True,
        help=(
            "Go on although most of a source would be withdrawn, rewritten or added "
            "twice."
        ),
    ),
    click.option(
        "--type",
        "file_type",
        type=click.Choice([suffix[1:] for suffix in FORMATS]),
        metavar="TYPE",
        help="The type of standard input (csv), or of a file whose name does not say.",
    ),
    click.option("--table", help="The table to read, when FILE is a database's URL."),
    click.option("--query", help="Or the SQL that gives the rows."),
    options.reading,
)
LEAST_FOR_PROGRESS = 20_000  # rows
_exporting = options.together(
    click.option(
        "--out",
        required=True,
        help=(
            f"A file ({', '.join(FILE_TYPES)}), a database's URL, or - for standard "
            "output."
        ),
    ),
    click.option("--out-table", help="The table to write in that database."),
    click.option(
        "--out-type", type=click.Choice(FILE_TYPES), help="Of standard output: csv."
    ),
    click.option(
        "--raw",
        is_flag=True,
        help="Put no apostrophe before text that a spreadsheet would run.",
    ),
    click.option(
        "--per-cluster", is_flag=True, help="One merged record for each cluster."
    ),
    click.option(
        "--shape",
        type=click.Choice(SHAPES),
        default="records",
        help="Records, a crosswalk of ids, scored pairs, or each offer's master.",
    ),
)


def _destination(given: dict[str, Any]) -> Destination:
    return Destination(**{one.name: given.pop(one.name) for one in fields(Destination)})


def _read(files: Sequence[str], given: dict[str, Any]) -> list[tuple[str, Sheet]]:
    reading = {
        name: given.pop(name)
        for name in ("file_type", "table", "query", *READING_OPTIONS)
    }
    if (reading["table"] or reading["query"]) and not any(map(endpoints.is_url, files)):
        raise Refusal("--table and --query need a database's URL in place of a file.")
    return [endpoints.read(file, **reading) for file in files]


def _import(name: str, file_name: str, sheet: Sheet, chosen: Options) -> Dataset:
    with showing_progress() as progress:
        is_long = len(sheet.rows) >= LEAST_FOR_PROGRESS
        batch = record_changes.import_sheet(
            name, sheet, file_name, chosen, progress=progress if is_long else silent
        )
    kinds = ", ".join(f"{column} ({kind})" for column, kind in batch.dataset.columns)
    say(*batch.notes, f"Columns: {kinds}", importing.summary(batch))
    return batch.dataset


def _finish_import(dataset: Dataset, pictures: Path | None) -> None:
    if pictures:
        say(f"Photos added: {photos.add(dataset, pictures):,}.")
    if dataset.keeps_suppliers_apart:
        say(
            "The products preset matches within each supplier (source). To match "
            "across them, give --scope all or --scope across-sources."
        )


def _import_several(
    name: str, files: list[tuple[str, Sheet]], chosen: Options
) -> Dataset:
    """Each is a source, named after it. The schema speaks of them all together."""
    if chosen.source:
        raise Refusal(
            "Several files take their sources from their names, so leave out --source."
        )
    known = [
        *(header for _name, sheet in files for header in sheet.columns),
        *datasets.find_or_new(name).kinds,
    ]
    for header in (*chosen.kinds, *chosen.mapping):
        columns.find(header, known)
    stems: list[str] = []
    for file_name, sheet in files:
        stem = PurePath(file_name.removesuffix(".gz")).stem
        stems.append(f"{stem}-{len(stems) + 1}" if same_name(stem, stems) else stem)
        own = replace(
            chosen,
            kinds={
                one: to
                for one, to in chosen.kinds.items()
                if same_name(one, sheet.columns)
            },
            mapping={
                one: to
                for one, to in chosen.mapping.items()
                if same_name(one, sheet.columns)
            },
        )
        if len(stems) < len(files):
            own = replace(own, reference=None, rules={})
        if not Layout(
            datasets.find_or_new(name), sheet, own, guess=False
        ).has_source_column:
            own = replace(own, source=stems[-1])
        say(f"{file_name}:")
        dataset = _import(name, file_name, sheet, own)
    return dataset


def _export(dataset: Dataset, destination: Destination, **wanted: Any) -> None:
    if overview.needs_run(dataset, dataset.live_run):
        say(
            "The clusters do not reflect the latest changes. To match again: "
            f"twinsift run {dataset.name}"
        )
    header, rows = export_table(dataset, **wanted)
    totals = overview.totals(dataset)
    count = totals["entities" if wanted["per_cluster"] else "records"]
    with showing_progress() as progress:
        if count >= LEAST_FOR_PROGRESS and wanted["shape"] != "pairs":
            rows = counting(rows, count, progress, "writing")
        written = destination.write(header, rows)
    say(f"Wrote {written}")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_exporting
@click.option(
    "--dataset",
    "name",
    help="Keep the result as this dataset, to review it in the browser.",
)
@click.option(
    "--setup", type=click.File("rb"), help="Settings, rules and a model to use."
)
@_importing
def dedupe(
    files: tuple[str, ...],
    name: str | None,
    setup: IO[bytes] | None,
    pictures: Path | None,
    per_cluster: bool,
    shape: str,
    **given: Any,
) -> None:
    """Import, match and export files in one step.

    Of several, each is a source, and their columns are lined up.
    """
    destination, sheets = _destination(given), _read(files, given)
    chosen = Options(**options.with_schema(given))
    with ExitStack() as afterwards:
        if not name:
            name = f"dedupe-{secrets.token_hex(4)}"
            afterwards.enter_context(tidying.even_if_killed())
            afterwards.enter_context(erasures.temporary_dataset(name))
        with transaction.atomic():
            if setup:
                setups.apply(name, setup)
            if sheets[1:]:
                dataset = _import_several(name, sheets, chosen)
            else:
                dataset = _import(name, *sheets[0], chosen)
            _finish_import(dataset, pictures)
            # An export that cannot be made is refused before the run.
            export_table(dataset, per_cluster=per_cluster, shape=shape)
        sheets.clear()
        match(dataset)
        _export(dataset, destination, per_cluster=per_cluster, shape=shape)


@click.command("import")
@click.argument("name", metavar="DATASET")
@click.argument("file")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@_importing
def import_(
    name: str, file: str, dry_run: bool, pictures: Path | None, **given: Any
) -> None:
    """Create a dataset from a file, or add and update its records.

    FILE may also be a database's URL, or - for standard input.
    """
    [(file_name, sheet)] = _read([file], given)
    chosen = Options(**options.with_schema(given))
    if not dry_run:
        with transaction.atomic():
            _finish_import(_import(name, file_name, sheet, chosen), pictures)
        return
    layout = importing.lay_out(datasets.find_or_new(name), sheet, file_name, chosen)
    preview = importing.preview(layout, chosen)
    say(*preview.notes, importing.summary(preview))
    for state, examples in preview.examples.items():
        for one in examples:
            changes = [
                f"{column}: {old} → {new}" for column, (old, new) in one.changes.items()
            ]
            label = " ".join(filter(None, (state, one.source, one.id)))
            say(f"  {label}: {excerpt('; '.join(changes) or one.title, 160)}")
    if not chosen.force:
        say(
            *(
                f"It would be held, unless --force is given. {hold}"
                for hold in preview.holds
            )
        )
    say("This was a dry run: nothing was changed.")


@click.command()
@options.dataset
@_exporting
@click.option("--source", help="Only this source's records, under its own headers.")
@click.option(
    "--flagged",
    type=click.Choice(list(FLAGS)),
    help="Only the records that the run flagged so.",
)
def export(dataset: Dataset, **given: Any) -> None:
    """Write every record with its cluster_id, or the result as pairs of ids."""
    destination = _destination(given)
    _export(dataset, destination, **given)
