"""Catching up with Kafka, which a restore has not taken back."""

from django.db import transaction

from catalog.models import Dataset
from catalog.models.datasets import RESTORED_FILE
from twinsift.streaming import streams
from twinsift.streaming.topics import Topics


def catch_up(dataset: Dataset, topics: Topics) -> None:
    """Every group is sent again, and those from after the backup get tombstones."""
    if not (marker := dataset.folder / RESTORED_FILE).exists():
        return
    stream = streams.find(dataset)
    published = {
        int(key)
        for key in topics.keys_in(stream.groups_topic, stream.consumer_group)
        if key.isdigit()
    }
    partitions = topics.partitions(stream.records_topic)
    with transaction.atomic():
        stream = streams.find(dataset.lock())
        # The backup is older than the stream, whose group may have read on.
        if not stream.places:
            streams.start_over(stream, partitions)
            stream.save(update_fields=["places"])
        streams.send_all(dataset, published)
    marker.unlink(missing_ok=True)
