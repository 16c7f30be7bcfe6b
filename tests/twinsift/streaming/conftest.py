import json
from itertools import count

import pytest

from twinsift.streaming import intake, streams
from twinsift.streaming.messages import Message


def encoded(part):
    return (
        part
        if part is None or isinstance(part, bytes)
        else (part if isinstance(part, str) else json.dumps(part)).encode()
    )


class Topic:
    """Makes messages as a consumer would get them, and stores them."""

    def __init__(self, dataset):
        self.dataset, self.offsets = dataset, count()

    def message(self, value, key=None, version=None, partition=0, timestamp=1000):
        headers = {} if version is None else {"version": encoded(version)}
        return Message(
            partition,
            next(self.offsets),
            timestamp,
            encoded(key),
            encoded(value),
            headers,
        )

    def send(self, *arguments, **details):
        intake.store(self.dataset, [self.message(*arguments, **details)])


@pytest.fixture
def topic(shop):
    streams.turn_on(shop)
    return Topic(shop)
