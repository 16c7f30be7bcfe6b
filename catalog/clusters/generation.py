"""Changing a few clusters of a generation in place, without a run."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import F, QuerySet
from numpy.typing import ArrayLike, NDArray

from catalog.bulk import batches, id_lists, insert_rows, integers
from catalog.clusters import settled
from catalog.clusters.amendments import Amendments
from catalog.clusters.ids import NO_ID, inherit_ids
from catalog.clusters.pairs import ADOPTED_FILE, ScoredPairs
from catalog.clusters.positions import ABSENT, Positions
from catalog.models import Cluster, Dataset, Membership, Run
from catalog.streams import outbox
from dedup_engine.arrays import numbered, within_groups
from dedup_engine.clustering.adopted import UNSEEN
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from dedup_engine.links import Links

Ids = dict[int, int]
Summary = tuple[int, int, float | None, bool]


class Generation:
    """One set of clusters. Writing to it needs the dataset's lock."""

    def __init__(
        self, dataset: Dataset, run: Run | None, is_apart: bool = False
    ) -> None:
        """Its rows are the live ones, unless it `is_apart`."""
        self.dataset, self.run = dataset, run
        self.number = run.number if run else 0
        self.stored_as = self.number if is_apart else dataset.rows_generation

    @classmethod
    def live(cls, dataset: Dataset) -> Self:
        return cls(dataset, dataset.live_run)

    @property
    def memberships(self) -> QuerySet[Membership]:
        return Membership.objects.filter(
            dataset=self.dataset.pk, generation=self.stored_as
        )

    @property
    def summaries(self) -> QuerySet[Cluster]:
        return Cluster.objects.filter(
            dataset=self.dataset.pk, generation=self.stored_as
        )

    @cached_property
    def pairs(self) -> ScoredPairs:
        return ScoredPairs.of(self.run) if self.run else ScoredPairs.none()

    @property
    def scope(self) -> str:
        return (
            Evidence.load(self.run.evidence_folder).scope.value if self.run else "all"
        )

    @cached_property
    def _adopted(self) -> NDArray[np.int64] | None:
        """The other tool's label for each of the run's records."""
        if self.run and self.run.adopted:
            return np.load(self.run.folder / ADOPTED_FILE, mmap_mode="r")
        return None

    @cached_property
    def amendments(self) -> Amendments:
        return Amendments(self.dataset, self.run)

    def among(self, records: Sequence[int]) -> ScoredPairs:
        """The scored pairs between some records, whether the run or live matching
        scored them.
        """
        return self.amendments.applied(self.pairs.among(records))

    def near(self, records: Iterable[int]) -> Links:
        """The pairs of some records that come anywhere near merging."""
        ids = np.array(sorted(records), dtype=np.int64)
        return self.amendments.touching(self.pairs.near, self.pairs.positions, ids)

    def reach(self, records: Iterable[int]) -> list[int]:
        """The records whose clusters may depend on these: all that clusters, decisions
        and pairs above the threshold lead to.
        """
        threshold = np.float32((self.run or self.dataset).threshold)
        reached, new = set[int](), set(records)
        while new:
            reached |= new
            links = self.near(new)
            linked = links.take(links.score >= threshold).records.tolist()
            mates = self.members(self.ids_of(new).values())
            if self._adopted is not None:
                theirs = np.isin(self._adopted, self._adopted_labels(list(new)))
                linked = self.pairs.positions.records[theirs].tolist()
            new = {*linked, *mates, *settled.records_of(settled.around(new))} - reached
        return list(reached)

    def _adopted_labels(self, records: ArrayLike) -> NDArray[np.int64]:
        at = self.pairs.positions.of(records)
        return np.where(at == ABSENT, UNSEEN, np.asarray(self._adopted)[at])

    def masters(self, clusters: Iterable[int]) -> Ids:
        """The master list's first record in each of these clusters that has one."""
        listed = self.memberships.filter(record__source=self.dataset.reference)
        return {
            cluster: record
            for ids in batches(set(clusters) if self.dataset.reference else ())
            for cluster, record in listed.filter(cluster__in=ids)
            .order_by("-record")
            .values_list("cluster", "record")
        }

    def score(self, left: int, right: int) -> float | None:
        found = self.among([left, right]).scores
        return float(found[0]) if len(found) else None

    def ids_of(self, records: Iterable[int]) -> Ids:
        # No filter on the dataset, which would lead SQLite to scan the generation.
        memberships = Membership.objects.filter(generation=self.stored_as)
        return {
            record: cluster
            for ids in id_lists(records)
            for record, cluster in memberships.filter(record__in=ids).values_list(
                "record_id", "cluster"
            )
        }

    def everyone(self) -> NDArray[np.int64]:
        """A row of (record, cluster) for each record."""
        # "+ 0" has SQLite read the table in order, not by an index, thrice as fast.
        rows = Membership.objects.alias(owner=F("dataset_id") + 0)
        own = rows.filter(owner=self.dataset.pk, generation=self.stored_as)
        return integers(own, "record_id", "cluster")

    def members(self, clusters: Iterable[int]) -> Ids:
        return {
            record: cluster
            for ids in id_lists(set(clusters))
            for record, cluster in self.memberships.filter(cluster__in=ids).values_list(
                "record_id", "cluster"
            )
        }

    def add_members(self, ids: Iterable[tuple[int, int]]) -> None:
        insert_rows(
            Membership,
            ["dataset_id", "generation", "record_id", "cluster"],
            ((self.dataset.pk, self.stored_as, *row) for row in ids),
        )

    def add_summaries(self, summaries: Iterable[Summary]) -> None:
        insert_rows(
            Cluster,
            ["dataset_id", "generation", "number", "size", "confidence", "confirmed"],
            ((self.dataset.pk, self.stored_as, *summary) for summary in summaries),
        )

    def regroup(
        self, records: Sequence[int], preferred_ids: Mapping[int, int]
    ) -> tuple[Ids, Ids]:
        """Cluster these records and their cluster mates again, and return their ids
        before and after.
        """
        # A decision may tie them to other clusters, also through withdrawn records.
        linked = settled.records_of(settled.around(records))
        before = self.members(self.ids_of({*records, *linked}).values())
        pairs, constraints = self._neighbourhood(before)
        rule = self.run or self.dataset
        if self._adopted is None:
            labels = pairs.clusters(rule.method, rule.threshold, constraints)
        else:
            given = self._adopted_labels(pairs.positions.records)
            labels = pairs.corrected(given, rule.threshold, constraints)
        ids = self._name(labels, pairs.positions, before, preferred_ids)
        after = dict(zip(pairs.positions.records.tolist(), ids.tolist(), strict=True))
        self._move(before, after)
        self._replace_summaries(before.values(), summarise(ids, pairs, constraints))
        return before, after

    def reassign(self, before: Ids, after: Ids) -> None:
        """Give the members of some whole clusters other ids."""
        self._move(before, after)
        self.summarise_again({*before.values(), *after.values()})

    def _move(self, before: Ids, after: Ids) -> None:
        moved = [record for record in after if before[record] != after[record]]
        self._drop_members(moved)
        self.add_members((record, after[record]) for record in moved)
        self.announce(ids[record] for ids in (before, after) for record in moved)

    def remove(self, records: Sequence[int]) -> None:
        """Take withdrawn records out.

        Their cluster mates stay together until they are matched again.
        """
        clusters = self.ids_of(records).values()
        self._drop_members(records)
        self.summarise_again(clusters)
        self.announce(clusters)

    def announce(self, clusters: Iterable[int], awaiting: int = 0) -> None:
        """Tell the stream of clusters that changed.

        Whoever calls `add_members` on the live generation calls this.
        """
        if self._is_streamed and (numbers := set(clusters)):
            outbox.add_groups(self.dataset, numbers, awaiting)

    @property
    def _is_streamed(self) -> bool:
        return self.dataset.streams and self.number == self.dataset.generation

    def summarise_again(self, clusters: Collection[int]) -> None:
        members = self.members(clusters)
        pairs, constraints = self._neighbourhood(members)
        self._replace_summaries(
            clusters,
            summarise(
                pairs.positions.align(members.items(), NO_ID), pairs, constraints
            ),
        )

    def _neighbourhood(self, members: Ids) -> tuple[ScoredPairs, Constraints]:
        pairs = self.among(list(members))
        return pairs, pairs.positions.constraints(settled.around(members).values())

    def _name(
        self,
        labels: NDArray[np.int64],
        positions: Positions,
        present: Ids,
        preferred: Mapping[int, int],
    ) -> NDArray[np.int64]:
        """A cluster takes a preferred id that no other has, else one of its present
        ids, else a new one.
        """
        taken = set(
            self.members(set(preferred.values()) - set(present.values())).values()
        )
        usable = {
            record: cluster
            for record, cluster in preferred.items()
            if cluster not in taken
        }
        ids = inherit_ids(positions.align((present | usable).items(), NO_ID), labels)
        fallback = positions.align(present.items(), NO_ID)
        fallback[(ids != NO_ID) | np.isin(fallback, ids)] = NO_ID
        return fill_ids(
            self.dataset,
            np.where(ids == NO_ID, inherit_ids(fallback, labels), ids),
            labels,
        )

    def _drop_members(self, records: Sequence[int]) -> None:
        for ids in batches(records):
            Membership.objects.filter(
                generation=self.stored_as, record__in=ids
            ).delete()

    def _replace_summaries(
        self, outdated: Iterable[int], summaries: Iterable[Summary]
    ) -> None:
        summaries, confirmed = list(summaries), set[int]()
        for numbers in batches(set(outdated)):
            stale = self.summaries.filter(number__in=numbers)
            if self._is_streamed:
                confirmed.update(
                    stale.filter(confirmed=True).values_list("number", flat=True)
                )
            stale.delete()
        self.add_summaries(summaries)
        self.announce(
            confirmed
            ^ {
                number
                for number, _size, _confidence, is_confirmed in summaries
                if is_confirmed
            }
        )


def fill_ids(
    dataset: Dataset, inherited: NDArray[np.int64], labels: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Under the lock: give a new id to each cluster that inherited none."""
    ids = inherited.copy()
    nameless, which = np.unique(labels[ids == NO_ID], return_inverse=True)
    ids[ids == NO_ID] = dataset.new_cluster_ids(len(nameless)).start + which
    return ids


def summarise(
    ids: NDArray[np.int64], pairs: ScoredPairs, constraints: Constraints
) -> Iterator[Summary]:
    firsts, cluster = numbered(ids)
    numbers, sizes = ids[firsts], np.bincount(cluster)
    inside = within_groups(cluster.astype(np.int32), pairs.left, pairs.right)
    owner = cluster[pairs.left[inside]]
    scored = np.bincount(owner, minlength=len(numbers))
    totals = np.bincount(owner, weights=pairs.scores[inside], minlength=len(numbers))
    confirmed = np.zeros(len(numbers), np.bool_)
    for bond in constraints.bonds:
        present = [member for member in bond.members if member < len(ids)]
        if present and len(present) == sizes[cluster[present[0]]]:
            confirmed[cluster[present[0]]] = True
    at = np.flatnonzero(sizes > 1)
    confidences = (totals[at] / scored[at].clip(min=1)).astype(object)
    confidences[scored[at] == 0] = None
    columns = numbers[at], sizes[at], confidences, confirmed[at]
    return zip(*(column.tolist() for column in columns), strict=True)
