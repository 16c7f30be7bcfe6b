"""The index as a collection on a Qdrant server."""

import time
from collections.abc import Callable, Sequence
from json import JSONDecodeError
from typing import Any, TypeVar

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import (
    QdrantException,
    ResourceExhaustedResponse,
)
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from dedup_engine.candidates.qdrant import Point, QdrantIndex, Query, Sparse, Vector
from dedup_engine.errors import IndexUnavailable
from dedup_engine.settings import Scope

Result = TypeVar("Result")
# Seconds before each further try. Every call here is safe to repeat.
PAUSES = (0.25, 1.0, 4.0, 10.0)
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
# The most that a Retry-After is obeyed for. Qdrant's rate limits are by the minute.
LONGEST_PAUSE = 60


class ServerIndex(QdrantIndex):
    def __init__(
        self, client: QdrantClient, collection: str, shards: int = 1, replicas: int = 1
    ) -> None:
        self._client, self._name, self._shards, self._replicas = (
            client,
            collection,
            shards,
            replicas,
        )

    def exists(self) -> bool:
        return _retrying(lambda: self._client.collection_exists(self._name))

    def create(self, dimensions: int) -> None:
        def create() -> None:
            # Here, so that a try whose answer was lost does not stand in the next one's
            # way.
            self._client.delete_collection(self._name)
            self._client.create_collection(
                self._name,
                {
                    "dense": models.VectorParams(
                        size=max(dimensions, 1), distance=models.Distance.EUCLID
                    )
                },
                {name: models.SparseVectorParams() for name in ("text", "keys")},
                shard_number=self._shards,
                replication_factor=self._replicas,
                # The defaults are in kilobytes, and would leave hundreds of thousands
                # of short vectors to be scanned.
                hnsw_config=models.HnswConfigDiff(full_scan_threshold=100),
                optimizers_config=models.OptimizersConfigDiff(indexing_threshold=500),
            )
            self._client.create_payload_index(
                self._name, "source", models.PayloadSchemaType.INTEGER
            )

        _retrying(create)

    def optimise(self) -> None:
        """The server does it in the background, and answers meanwhile."""

    def delete(self, ids: Sequence[int]) -> None:
        if ids:  # the server answers 400 to an update of no points
            _retrying(
                lambda: self._client.delete(
                    self._name, models.PointIdsList(points=list(ids))
                )
            )

    def count(self) -> int:
        return _retrying(lambda: self._client.count(self._name)).count

    def close(self) -> None:
        """The client belongs to whoever made it."""

    def drop(self) -> None:
        _retrying(lambda: self._client.delete_collection(self._name))

    def _upsert(self, points: list[Point]) -> None:
        made = [
            models.PointStruct(
                id=point.id,
                vector={
                    name: _vector(vector) for name, vector in point.vectors.items()
                },
                payload={"source": point.source},
            )
            for point in points
        ]
        _retrying(lambda: self._client.upsert(self._name, made))

    def _search(self, queries: list[Query]) -> list[list[tuple[int, float]]]:
        requests = [
            models.QueryRequest(
                query=_vector(query.vector),
                using=query.channel,
                filter=_filter(query),
                limit=query.limit,
                score_threshold=query.least_score,
                with_payload=False,
            )
            for query in queries
        ]
        answers = _retrying(
            lambda: self._client.query_batch_points(self._name, requests)
        )
        return [
            [(int(point.id), point.score) for point in answer.points]
            for answer in answers
        ]


def collections(client: QdrantClient) -> list[str]:
    return [found.name for found in _retrying(client.get_collections).collections]


def _retrying(call: Callable[[], Result]) -> Result:
    pauses = iter(PAUSES)
    while True:
        try:
            return call()
        except (
            UnexpectedResponse,
            ResponseHandlingException,
            QdrantException,
        ) as error:
            refused = (
                isinstance(error, UnexpectedResponse)
                and error.status_code not in PASSING_FAULTS
            )
            if refused or (pause := next(pauses, None)) is None:
                raise IndexUnavailable(
                    f"The Qdrant server cannot be used: {error}"
                ) from error
            asked = (
                error.retry_after_s
                if isinstance(error, ResourceExhaustedResponse)
                else 0
            )
            time.sleep(min(max(pause, asked), LONGEST_PAUSE))
        except JSONDecodeError as error:  # the client lets it through
            raise IndexUnavailable(
                "The Qdrant server cannot be used: its answer is not JSON."
            ) from error


def _vector(vector: Vector) -> Any:
    return (
        models.SparseVector(indices=vector.indices, values=vector.values)
        if isinstance(vector, Sparse)
        else vector
    )


def _filter(query: Query) -> models.Filter | None:
    if query.scope == Scope.all:
        return None
    own = models.FieldCondition(
        key="source", match=models.MatchValue(value=query.source)
    )
    return (
        models.Filter(must=[own])
        if query.scope == Scope.within_source
        else models.Filter(must_not=[own])
    )
