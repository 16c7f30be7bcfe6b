"""What labels teach after their records have gone, as when a source is replaced."""

from collections.abc import Mapping

import numpy as np

from annotation.queue import Pair
from catalog import records
from catalog.bulk import batches
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT
from catalog.jobs.leases import Lease
from catalog.models import Dataset, Example
from dedup_engine.arrays import Bools, pair_keys
from dedup_engine.evidence import Evidence, Judged, fit_name
from dedup_engine.pipeline import judge_any
from evaluation.training.training_labels import training_labels


def keep(lease: Lease) -> None:
    """Copy the features of such pairs from the live run, before that is replaced."""
    dataset, run = lease.dataset, lease.dataset.live_run
    if run is None or not fit_name(run.evidence_folder):
        return
    left = dataset.records.filter(withdrawn=True, changed__gt=run.change)
    if not (gone := set(left.values_list("pk", flat=True))):
        return
    pairs = [pair for pair in training_labels(dataset) if gone.intersection(pair)]
    versions = records.current_versions(record for pair in pairs for record in pair)
    # An erased record must leave nothing behind.
    pairs = [pair for pair in pairs if all(versions[one].values for one in pair)]
    places = ScoredPairs.of(run).positions.of(pairs).reshape(-1, 2)
    seen = np.flatnonzero((places != ABSENT).all(axis=1))
    keys, firsts = np.unique(pair_keys(*places[seen].T), return_index=True)
    if not len(keys):
        return
    evidence = Evidence.load(run.evidence_folder)
    judged = judge_any(evidence, keys)
    kept = [
        Example(
            dataset=dataset,
            left_id=pairs[at][0],
            right_id=pairs[at][1],
            feature_version=evidence.version,
            features={
                name: value
                for name, value in zip(judged.feature_names, values, strict=True)
                if np.isfinite(value)
            },
            prior=prior,
            ruling=ruling,
        )
        for at, values, prior, ruling in zip(
            seen[firsts].tolist(),
            *(
                part.tolist()
                for part in (judged.values[:], judged.prior, judged.rulings)
            ),
            strict=True,
        )
    ]
    with lease.writing():
        renewed = {(one.left_id, one.right_id) for one in kept}
        stored = dataset.examples.values_list("pk", "left", "right")
        for ids in batches([row[0] for row in stored if row[1:] in renewed]):
            dataset.examples.filter(pk__in=ids).delete()
        Example.objects.bulk_create(kept, batch_size=200)


def recall(
    dataset: Dataset, labels: Mapping[Pair, bool], evidence: Evidence
) -> tuple[Judged, Bools]:
    """Those of these labelled pairs that were kept, with the evidence's features."""
    stored = dataset.examples.filter(feature_version=evidence.version)
    found = [
        one
        for one in stored.order_by("left", "right")
        if (one.left_id, one.right_id) in labels
    ]
    names = evidence.feature_names
    values = [[one.features.get(name, np.nan) for name in names] for one in found]
    judged = Judged(
        evidence.features,
        np.array(values, np.float32).reshape(len(found), len(names)),
        np.array([one.prior for one in found], np.float32),
        np.array([one.ruling for one in found], np.int8),
    )
    return judged, np.array([labels[one.left_id, one.right_id] for one in found], bool)
