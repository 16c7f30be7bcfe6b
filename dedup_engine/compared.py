"""The pairs that a match has compared so far."""

from collections.abc import Iterator

import numpy as np

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import Bools, Ints, locate, order_by, split, split_keys
from dedup_engine.chunks import Chunks
from dedup_engine.compressed import Numbers
from dedup_engine.links import Links
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress

TILE = 50_000  # records


class Compared:
    """Pairs with their scores alone, and the features of the kept ones."""

    def __init__(self, matcher: Matcher, chunks: Chunks) -> None:
        self.matcher, self._chunks = matcher, chunks
        self.candidates = self.kept = Links.none()
        self._keys: list[Ints] = [np.zeros(0, dtype=np.int64)]
        self._values: list[Bundle] = []

    def add(self, keys: Ints, wanted: Bools, progress: Progress) -> None:
        """Pairs that it lacks, by ordered keys."""
        alone, similarity = np.empty((2, len(keys)), dtype=np.float32)
        kept = np.empty(len(keys), dtype=bool)
        for rows, result in self._map("compare", progress, keys, wanted=wanted):
            alone[rows], similarity[rows] = result["alone"], result["similarity"]
            kept[rows] = result["kept"]
            if values := result.under("values"):
                self._keys.append(keys[rows[kept[rows]]])
                self._values.append(values)
        new = Links(*split_keys(keys), alone, alone, similarity)
        self.candidates = (
            self.candidates.with_more(new) if len(self.candidates) else new
        )
        self.kept = self.kept.with_more(new.take(kept))

    def values(self, links: Links, progress: Progress) -> Numbers:
        """Of the kept pairs and any others, in their order. It is called once.

        Those that were only screened get their full similarity now.
        """
        keys = links.keys
        lacking = np.flatnonzero(locate(np.sort(np.concatenate(self._keys)), keys) < 0)
        if len(lacking) or not self._values:
            for rows, result in self._map("measure", progress, keys[lacking]):
                links.similarity[lacking[rows]] = result["similarity"]
                self._keys.append(keys[lacking[rows]])
                self._values.append(result.under("values"))
            at = locate(self.candidates.keys, keys[lacking])
            self.candidates.similarity[at[at >= 0]] = links.similarity[lacking[at >= 0]]
        parts, self._values = self._values, []
        return Numbers(parts, np.argsort(np.concatenate(self._keys))).joined()

    def _map(
        self, stage: str, progress: Progress, keys: Ints, **more: Bools
    ) -> Iterator[tuple[Ints, Bundle]]:
        # By tiles, so that a chunk reads few of the store's batches, however many.
        order = order_by(*(ends // TILE for ends in split_keys(keys))).astype(np.int32)
        parts = split(order, self._chunks.pairs(stage))
        given = [
            {name: one[part] for name, one in ({"keys": keys} | more).items()}
            for part in parts
        ]
        results = self._chunks.map(stage, self.matcher, given, progress)
        return zip(parts, map(Bundle.of, results), strict=True)
