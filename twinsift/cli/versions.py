"""Commands that train, compare and switch model versions."""

from pathlib import Path
from typing import IO, Any

import click

from catalog import datasets, records
from catalog.datasets.columns import read_schema
from catalog.models import Dataset, Job
from evaluation import limits, setups
from evaluation.training import challenges, pins, trials
from evaluation.tuning import switches
from twinsift.cli import options
from twinsift.cli.terminal import perform, say


@click.command()
@options.dataset
@click.option(
    "--run",
    "then_run",
    is_flag=True,
    help="Then cluster again, with whichever model is active.",
)
def train(dataset: Dataset, then_run: bool) -> None:
    """Train a model on the labels, and activate it if the gate lets it through."""
    perform(dataset, Job.Kind.TRAIN)
    if then_run:
        perform(dataset, Job.Kind.RUN)


@click.command("try")
@options.dataset
@click.option(
    "--schema", type=click.Path(path_type=Path), help="A TOML file of column kinds."
)
@click.option(
    "--stop-words", type=datasets.split_words, metavar="WORDS", help="For places."
)
@click.option(
    "--weight",
    "weights",
    type=(click.Choice(limits.WEIGHTED), float),
    multiple=True,
    callback=lambda _context, _option, pairs: dict(pairs),
    metavar="NAME FACTOR",
    help=(
        f"For listings: multiply the weight of {', '.join(limits.WEIGHTED)} among "
        "candidates."
    ),
)
@click.option(
    "--neighbours", type=click.IntRange(1, 1000), help="Candidates per record."
)
def try_(dataset: Dataset, schema: Path | None, **settings: Any) -> None:
    """Put other settings through the gate, and change nothing."""
    perform(
        dataset,
        Job.Kind.TRAIN,
        trial=trials.changes(
            dataset, **(read_schema(schema, ["columns"]) if schema else {}), **settings
        ),
    )
    say(f"To use it: twinsift activate {dataset.name} {dataset.model_versions.count()}")


@click.command()
@options.dataset
@click.argument("number", type=click.IntRange(0, 2**31 - 1))
def activate(dataset: Dataset, number: int) -> None:
    """Use a model version, and cluster again. 0 is the self-trained one."""
    switches.activate(dataset, number, None)
    perform(dataset, Job.Kind.RUN)


@click.command()
@options.dataset
def rollback(dataset: Dataset) -> None:
    """Take back the last change of model or thresholds, and cluster again."""
    before = switches.roll_back(dataset).before
    say(f"Back to model {before['model']} and threshold {before['threshold']:g}.")
    perform(dataset, Job.Kind.RUN)


@click.command()
@options.dataset
def models(dataset: Dataset) -> None:
    """List the model versions and their verdicts. A star marks the active one."""
    for version in dataset.model_versions.order_by("-number"):
        labels, star = (
            version.same_labels + version.different_labels,
            "*" * (version == dataset.active_model),
        )
        gain = (
            "\tF1 {difference:+.1%} ({low:+.1%} to {high:+.1%})".format(**found)
            if (found := version.comparison)
            else ""
        )
        if left := challenges.questions_left(version):
            gain += f"\t{left} questions left"
        if switch := switches.chosen_by_hand(version):
            gain += f"\tactivated by hand on {switch.created_at:%Y-%m-%d}"
        click.echo(f"{version.number}{star}\t{labels} labels\t{version.verdict}{gain}")
    click.echo(f"0{'' if dataset.active_model else '*'}\tself-trained")


@click.command()
@options.dataset
@click.argument("left_id")
@click.argument("right_id")
@click.argument("verdict", type=click.Choice(["same", "different", "none"]))
@click.option("--left-source", default="", help="Where several sources use that id.")
@click.option("--right-source", default="")
def pin(dataset: Dataset, verdict: str, **pair: str) -> None:
    """Have every new version checked on a pair. "none" unpins it."""
    ends = records.find_pair(dataset, **pair)
    if verdict == "none":
        pins.unpin(dataset, *ends)
    else:
        pins.pin(dataset, *ends, verdict == "same")
    say(f"Pinned pairs: {dataset.pins.count()}.")


@click.group()
def setup() -> None:
    """Move a dataset's settings, rules and model as one file."""


@setup.command("export")
@options.dataset
@click.option(
    "--out", required=True, type=click.File("wb", atomic=True), help="A JSON file."
)
def export_setup(dataset: Dataset, out: IO[bytes]) -> None:
    """Write them. The file holds no record and no label."""
    out.write(setups.export(dataset))


@setup.command("import")
@click.argument("name", metavar="DATASET")
@click.argument("file", type=click.File("rb"))
def import_setup(name: str, file: IO[bytes]) -> None:
    """Use them from the next run on, creating the dataset if need be."""
    setups.apply(name, file)
    say(f"Saved. To match with this setup: twinsift run {name}")
