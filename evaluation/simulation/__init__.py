"""Replaying the whole loop on records whose truth is known: train in rounds, audit, and
tune.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation import record_changes
from annotation.models import Purpose
from catalog import datasets, erasures, jobs
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.imports import importing
from catalog.models import Dataset, Job, RecordVersion
from dedup_engine.schema import Kind
from dedup_engine.values.text import is_missing
from evaluation import audits, tuning
from evaluation.audits.sampling import live_clusters
from evaluation.reports import TITLES, charts, report_pages
from evaluation.simulation.simulated import Moderators
from evaluation.stats.truth import true_figures

AUDIT_STEPS = 4


@dataclass(frozen=True)
class Script:
    rounds: int
    labels: int
    pairs: int
    records: int
    error_rate: float
    second_look: bool
    seed: int


@dataclass
class Outcome:
    script: Script
    # The true figures after each round.
    learning: list[dict[str, float]] = field(default_factory=list)
    # The reported ones, as the audit grows.
    audited: list[dict[str, Any]] = field(default_factory=list)
    tuned: dict[str, float] | None = None


@contextmanager
def scratch(
    sheet: Sheet, truth: str, options: importing.Options, keep: bool
) -> Iterator[tuple[Dataset, dict[int, str]]]:
    """A dataset that ignores the truth column, and each record's entity.

    A record with none stands alone.
    """
    if truth not in sheet.columns:
        names = {"name": truth, "columns": ", ".join(sheet.columns)}
        raise Refusal(
            _("The file has no column “%(name)s”. Its columns: %(columns)s.") % names
        )
    options = replace(options, kinds={**options.kinds, truth: Kind.ignore.value})
    label = datasets.free_name("simulation")
    with nullcontext() if keep else erasures.temporary_dataset(label):
        batch = record_changes.import_sheet(label, sheet, "simulation", options)
        dataset = batch.dataset
        # A cluster_id is kept under another name.
        column = dataset.columns[sheet.columns.index(truth)][0]
        rows = RecordVersion.objects.filter(record__dataset=dataset).values_list(
            "record", "values"
        )
        named = {record: values.get(column, "").strip() for record, values in rows}
        entities = {
            record: f"alone {record}" if is_missing(name) else f"is {name}"
            for record, name in named.items()
        }
        if len(set(entities.values())) == len(entities):
            raise Refusal(
                _(
                    "No two records share a value of “%(name)s”, so there is nothing "
                    "to find."
                )
                % {"name": truth}
            )
        yield dataset, entities


def replay(
    dataset: Dataset,
    entities: dict[int, str],
    script: Script,
    say: Callable[[str], None],
) -> Outcome:
    outcome, moderators = (
        Outcome(script),
        Moderators(dataset, entities, script.error_rate, script.seed),
    )

    def note(labels: int) -> None:
        jobs.perform_here(dataset, Job.Kind.RUN)
        outcome.learning.append({"labels": labels, **_truth(dataset, entities)})
        say(_("{labels} training labels: F1 {f1:.1%}").format(**outcome.learning[-1]))

    note(labels := 0)
    for seed in range(script.seed, script.seed + script.rounds):
        jobs.perform_here(
            dataset,
            Job.Kind.SAMPLE,
            purpose=Purpose.TRAIN,
            count=script.labels,
            seed=seed,
        )
        if not (answered := moderators.work(Purpose.TRAIN)):
            break
        with suppress(Refusal):  # early labels may all be of one kind
            jobs.perform_here(dataset, Job.Kind.TRAIN)
        note(labels := labels + answered)

    say(_("Auditing..."))
    sizes = {Purpose.AUDIT: script.pairs, Purpose.RECORD_AUDIT: script.records}
    for purpose, count in sizes.items():
        if count:
            jobs.perform_here(
                dataset, Job.Kind.SAMPLE, purpose=purpose, count=count, seed=script.seed
            )
    answers = 0
    for _step in range(AUDIT_STEPS):
        for purpose, count in sizes.items():
            answers += moderators.work(
                purpose, -(-count // AUDIT_STEPS), second_look=script.second_look
            )
        if snapshot := audits.current(dataset):
            figures = {
                name: figure and vars(figure)
                for name, figure in vars(snapshot.figures).items()
            }
            outcome.audited.append({"answers": answers, **figures})

    with suppress(Refusal):  # too few answers to tune by
        jobs.perform_here(dataset, Job.Kind.TUNE)
        tuning.apply(dataset, dataset.proposals.latest("pk"))
        jobs.perform_here(dataset, Job.Kind.RUN)
        outcome.tuned = {"threshold": dataset.threshold, **_truth(dataset, entities)}
    return outcome


def _truth(dataset: Dataset, entities: dict[int, str]) -> dict[str, float]:
    run = dataset.runs.get(number=dataset.generation)
    pairs = ScoredPairs.of(run)
    clusters = live_clusters(run, pairs)
    frame = audits.frame_of(run, clusters)
    numbered = np.unique(
        [entities[record] for record in pairs.positions.records.tolist()],
        return_inverse=True,
    )[1]
    return true_figures(frame, numbered, clusters)


def verdicts(outcome: Outcome) -> list[dict[str, Any]]:
    """Each figure of the whole audit, beside the truth."""
    reported, truths = (
        outcome.audited[-1] if outcome.audited else {},
        outcome.learning[-1],
    )
    return [
        {
            "title": title,
            **figure,
            "truth": truths[name],
            "held": figure["low"] - 1e-9 <= truths[name] <= figure["high"] + 1e-9,
        }
        for name, title in TITLES.items()
        if (figure := reported.get(name))
    ]


def as_html(outcome: Outcome, file_name: str) -> str:
    def learnt(name: str, colour: str) -> charts.Chart:
        return charts.line(
            TITLES[name],
            colour,
            [(row["labels"], row[name]) for row in outcome.learning],
        )

    def against_truth(name: str) -> charts.Chart | None:
        truth = [
            (row["answers"], outcome.learning[-1][name]) for row in outcome.audited
        ]
        reported = charts.figure_line(outcome.audited, "answers", name, "band")
        return charts.chart(
            _("Audit answers"),
            reported,
            charts.line(_("The truth"), "text", truth, "dashed"),
        )

    recall = "recall" if outcome.script.records else "recall_among_candidates"
    lines = (
        learnt("f1", "text"),
        learnt("precision", "accent"),
        learnt("recall", "good"),
    )
    facts = {
        "file_name": file_name,
        "outcome": outcome,
        "verdicts": verdicts(outcome),
        "learning": charts.chart(_("Training labels"), *lines),
        "intervals": [against_truth(name) for name in ("precision", recall)],
    }
    return report_pages.standalone("evaluation/simulation.html", facts)
