"""Turning a dataset's stream on and off."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.imports.identity import LONGEST_SOURCE
from catalog.models import Dataset, ModelVersion
from catalog.models.datasets import ID, SOURCE
from catalog.streams import outbox
from catalog.streams.models import Stream

REPLAY_SUFFIX = ".replay"
TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
TOPIC_ENDINGS = {
    "records_topic": "records",
    "groups_topic": "groups",
    "scores_topic": "scores",
    "dead_letter_topic": "dead-letters",
}


def prepare(dataset: Dataset, **chosen: Any) -> Stream:
    """The stream as it would be with these settings, unsaved.

    One given as None stays as it is.
    """
    stream = Stream.objects.filter(dataset=dataset).first()
    if stream is None:
        topics = {
            name: f"twinsift.{dataset.name}.{ending}"
            for name, ending in TOPIC_ENDINGS.items()
        }
        stream = Stream(consumer_group=f"twinsift.{dataset.name}", **topics)
    stream.dataset = dataset
    for name, value in chosen.items():
        if value is not None:
            setattr(stream, name, value)
    _check(stream)
    return stream


def turn_on(dataset: Dataset, resend: bool = False, **chosen: Any) -> Stream:
    """From now on, changes wait in the outbox.

    A topic of groups that is new to the stream gets them all.
    """
    with transaction.atomic():
        before = Stream.objects.filter(dataset=dataset.lock()).first()
        stream = prepare(dataset, **chosen)
        if before and before.records_topic != stream.records_topic:
            start_over(stream, [])
            stream.batch = None
        stream.save()
        dataset.streams = True
        dataset.save(update_fields=["streams"])
        if resend or not before or before.groups_topic != stream.groups_topic:
            send_all(dataset)
    return stream


def send_all(dataset: Dataset, others: Iterable[int] = ()) -> None:
    """Under the lock: every group, and whatever has become of the `others`."""
    dataset.want_matching()
    live = dataset.live_memberships.values_list("cluster", flat=True)
    outbox.add_groups(dataset, {*live, *others}, awaiting=dataset.records_changed)


def start_over(stream: Stream, partitions: Iterable[int]) -> None:
    """For another topic of records, whose offsets and times owe nothing to the last."""
    stream.places = {str(number): [0, ""] for number in partitions}
    stream.watermarks.update(timestamp=-1)


def turn_off(dataset: Dataset) -> None:
    """Forget the topics, what was read and what is unsent. The records stay."""
    with transaction.atomic():
        find(dataset.lock()).delete()
        dataset.streams = False
        dataset.save(update_fields=["streams"])


def find(dataset: Dataset) -> Stream:
    if stream := Stream.objects.filter(dataset=dataset).first():
        stream.dataset = dataset
        return stream
    raise Refusal(
        f"The dataset has no stream. To start one: twinsift stream {dataset.name}"
    )


def model_to_replay(dataset: Dataset, number: int) -> ModelVersion | None:
    """None for 0, the self-trained one."""
    find(dataset)
    version = dataset.model_versions.filter(number=number).first()
    if number and version is None:
        raise Refusal(_("There is no model %(number)s.") % {"number": number})
    return version


def topics(stream: Stream) -> list[str]:
    return [*(getattr(stream, name) for name in TOPIC_ENDINGS), *replay_topics(stream)]


def replay_topics(stream: Stream) -> list[str]:
    return [stream.groups_topic + REPLAY_SUFFIX, stream.scores_topic + REPLAY_SUFFIX]


def _check(stream: Stream) -> None:
    roles = {kind for _name, kind in stream.dataset.columns}
    if ID not in roles:
        raise Refusal(
            "A stream needs a dataset with an id column. Import a file that has one; "
            "a sample is enough."
        )
    if stream.source and (SOURCE not in roles or len(stream.source) > LONGEST_SOURCE):
        raise Refusal(
            "--source needs a dataset with a source column, and has up to "
            f"{LONGEST_SOURCE} characters."
        )
    if not stream.consumer_group:
        raise Refusal("The consumer group needs a name.")
    names = topics(stream)
    for name in names:
        if not TOPIC.fullmatch(name):
            raise Refusal(
                f"“{name}” cannot name a topic: Kafka takes up to 249 Latin letters, "
                "digits, dots, hyphens and underscores. Choose the topics with the "
                "options of `twinsift stream`."
            )
        if names.count(name) > 1:
            raise Refusal(
                f"The topic {name} is named for two purposes. Each needs its own."
            )
