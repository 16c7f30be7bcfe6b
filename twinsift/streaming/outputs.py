"""The messages that rows of the outbox stand for."""

import json
from base64 import b64decode
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from django.db.models import Subquery

from catalog.bulk import batches
from catalog.clusters import decisions, settled
from catalog.clusters.generation import Generation
from catalog.models import Dataset, DecisionMember, Record
from catalog.streams.models import Outgoing, Stream
from dedup_engine.constraints import Constraints
from twinsift.streaming import streams

# A decision about more records than this is published as a chain of pairs, as all its
# pairs would be too many.
MOST_RECORDS_PAIRED = 50
VERDICTS = {True: "same", False: "different", None: None}

Kind = Outgoing.Kind
Name = tuple[str, str]  # source and id
Scores = dict[tuple[int, int], float | None]


@dataclass(frozen=True, slots=True)
class Output:
    topic: str
    key: bytes | None
    value: bytes | None
    headers: dict[str, Any] = field(default_factory=dict)


def render(stream: Stream, rows: Sequence[Outgoing]) -> Iterator[Output]:
    """A group or a pair that several rows name is sent once."""
    items: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        if row.replay:
            yield from _replayed(stream, row)
        else:
            items[row.kind] += row.items
    yield from _live_groups(stream, set(items[Kind.GROUPS]))
    scores = _decided(stream, items[Kind.DECISIONS]) | _by_pair(items[Kind.SCORES])
    yield from _pairs(stream, stream.scores_topic, scores, None)
    for letter in items[Kind.DEAD_LETTERS]:
        headers = {name: _bytes(raw) for name, raw in letter["headers"].items()}
        key, value = _bytes(letter["key"]), _bytes(letter["value"])
        yield Output(stream.dead_letter_topic, key, value, headers)


def in_place_of(stream: Stream, refused: Output, reason: str) -> Output | None:
    """The most that may still be sent of a message that Kafka will not take."""
    if refused.topic == stream.dead_letter_topic:
        return _cut(refused)
    content = json.loads(refused.value or "{}")
    if content.get("records"):
        return replace(refused, value=_json(content | {"records": None}))
    headers = {"twinsift-reason": reason, "twinsift-topic": refused.topic}
    return replace(refused, topic=stream.dead_letter_topic, headers=headers)


def _cut(letter: Output) -> Output | None:
    """By half. Its key is never null then, which a compacted topic refuses."""
    key, value = letter.key or b"", letter.value or b""
    if "twinsift-truncated" in letter.headers and not key + value:
        return None
    ours = {f"twinsift-{one}" for one in ("reason", "topic", "partition", "offset")}
    headers = {name: raw for name, raw in letter.headers.items() if name in ours}
    most = max(len(key), len(value)) // 2
    headers["twinsift-truncated"] = b"true"
    return Output(letter.topic, key[:most], value[:most], headers)


def _live_groups(stream: Stream, numbers: Collection[int]) -> Iterator[Output]:
    """As they are now, so that the last message about a group is right whatever came
    before it.
    """
    live = {
        "generation": Subquery(
            Dataset.objects.filter(pk=stream.pk).values("rows_generation")
        )
    }
    for part in batches(sorted(numbers)):
        members = defaultdict(list)
        found = stream.dataset.memberships.filter(cluster__in=part, **live)
        for number, source, key in found.values_list(
            "cluster", "record__source", "record__key"
        ):
            members[number].append((source, key))
        summaries = stream.dataset.clusters.filter(
            number__in=part, confirmed=True, **live
        )
        confirmed = set(summaries.values_list("number", flat=True))
        for number in part:
            names = members.get(number)
            value = (
                _group(stream, str(number), names, number in confirmed, None)
                if names
                else None
            )
            yield Output(stream.groups_topic, str(number).encode(), value)


def _replayed(stream: Stream, row: Outgoing) -> Iterator[Output]:
    groups_topic, scores_topic = streams.replay_topics(stream)
    if row.kind == Kind.REPLAYED_SCORES:
        yield from _pairs(stream, scores_topic, _by_pair(row.items), row.replay)
        return
    names = _names(
        record for _number, records, _confirmed in row.items for record in records
    )
    for number, records, confirmed in row.items:
        key = f"{row.replay['id']}-{number}"
        value = _group(
            stream, key, [names[record] for record in records], confirmed, row.replay
        )
        yield Output(groups_topic, key.encode(), value)


def _group(
    stream: Stream, key: str, names: list[Name], confirmed: bool, replay: object
) -> bytes:
    group = {
        "dataset": stream.dataset.name,
        "cluster_id": key,
        "size": len(names),
        "records": [_record(name) for name in sorted(names)],
        "confirmed": confirmed,
        "replay": replay,
    }
    return _json(group)


def _by_pair(scores: Iterable[Sequence[Any]]) -> Scores:
    return {
        (min(left, right), max(left, right)): score for left, right, score in scores
    }


def _decided(stream: Stream, made_or_retracted: list[int]) -> Scores:
    """The pairs that the decisions are about, with the live scores of those that have
    one.
    """
    found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for ids in batches(set(made_or_retracted)):
        members = DecisionMember.objects.filter(
            decision__in=decisions.with_parts(ids)
        ).order_by("record_id")
        for decision, group, record in members.values_list(
            "decision_id", "group", "record_id"
        ):
            found[decision][group].append(record)
    if not found:
        return {}
    wanted = _by_pair(
        (*pair, None)
        for groups in found.values()
        for pair in _stated(list(groups.values()))
    )
    scored = Generation.live(stream.dataset).among(
        list({record for pair in wanted for record in pair})
    )
    scores = _by_pair(scored.scored(np.arange(len(scored.scores))))
    return {pair: scores.get(pair) for pair in wanted}


def _stated(groups: list[list[int]]) -> Iterable[tuple[int, int]]:
    records = [record for group in groups for record in group]
    return (
        combinations(records, 2)
        if len(records) <= MOST_RECORDS_PAIRED
        else pairwise(records)
    )


def _pairs(
    stream: Stream, topic: str, scores: Scores, replay: object
) -> Iterator[Output]:
    """Each carries what people have settled by now, so that a later score never hides a
    correction.
    """
    names = _names(record for pair in scores for record in pair)
    people = Constraints(settled.around(names).values())
    for pair, score in scores.items():
        left, right = sorted(names[record] for record in pair)
        value = {
            "dataset": stream.dataset.name,
            "left": _record(left),
            "right": _record(right),
            "score": None if score is None else round(score, 6),
            "verdict": VERDICTS[people.verdict(*pair)],
            "replay": replay,
        }
        yield Output(topic, _json([*left, *right]), _json(value))


def _names(records: Iterable[int]) -> dict[int, Name]:
    found = Record.objects.values_list("pk", "source", "key")
    return {
        record: (source, key)
        for ids in batches(set(records))
        for record, source, key in found.filter(pk__in=ids)
    }


def _record(name: Name) -> dict[str, str]:
    return {"id": name[1], "source": name[0]}


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else b64decode(text)
