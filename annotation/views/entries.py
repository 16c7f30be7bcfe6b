"""Judgements as the rows of `annotation/entries.html`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from annotation.models import Judgement
from catalog import records
from catalog.clusters.generation import Generation
from catalog.models import Dataset, Record

SHOWN_RECORDS = 4


@dataclass(frozen=True)
class Mention:
    record: Record
    title: str
    cluster: int | None
    group: int


@dataclass(frozen=True)
class Entry:
    judgement: Judgement
    mentions: list[Mention]
    more: int
    score: float | None

    @property
    def shows_groups(self) -> bool:
        return len(self.judgement.groups) > 1 and len(self.judgement.record_ids) > 2


def entries(
    dataset: Dataset,
    listed: Iterable[Judgement],
    scores: Mapping[int, float] | None = None,
) -> list[Entry]:
    shown = {judgement: _sample(judgement) for judgement in listed}
    versions = records.current_versions(
        record for sample in shown.values() for _group, record in sample
    )
    clusters, column = (
        Generation.live(dataset).ids_of(versions),
        records.title_column(dataset),
    )
    return [
        Entry(
            judgement,
            [
                Mention(
                    versions[pk].record,
                    records.title(versions[pk], column),
                    clusters.get(pk),
                    at,
                )
                for at, pk in sample
            ],
            len(judgement.record_ids) - len(sample),
            (scores or {}).get(judgement.pk),
        )
        for judgement, sample in shown.items()
    ]


def _sample(judgement: Judgement) -> list[tuple[int, int]]:
    """A few (group, record), from as many groups as possible."""
    turns = (
        (turn, at, record)
        for at, group in enumerate(judgement.groups, 1)
        for turn, record in enumerate(group)
    )
    return sorted(
        ((at, record) for _turn, at, record in sorted(turns)[:SHOWN_RECORDS]),
        key=lambda one: one[0],
    )
