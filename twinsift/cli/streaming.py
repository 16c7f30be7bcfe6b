"""Commands for Kafka."""

import signal
import threading
from typing import Any

import click

from catalog.models import Dataset, Job
from twinsift.cli import options
from twinsift.cli.terminal import perform, say
from twinsift.operations import heartbeats
from twinsift.streaming import clients, streams


@click.command()
@options.dataset
@click.option(
    "--records-topic",
    help="Changed records come from it. By default twinsift.DATASET.records.",
)
@click.option("--groups-topic", help="By default twinsift.DATASET.groups.")
@click.option("--scores-topic", help="By default twinsift.DATASET.scores.")
@click.option("--dead-letter-topic", help="By default twinsift.DATASET.dead-letters.")
@click.option("--consumer-group", help="By default twinsift.DATASET.")
@click.option("--source", help="The source of the messages that name none.")
@click.option(
    "--min-score",
    type=options.Share(0, 1),
    help="Publish pairs from it. By default the review threshold.",
)
@click.option("--resend", is_flag=True, help="Publish every group again.")
@click.option(
    "--off", is_flag=True, help="End the stream for good, and drop what is unsent."
)
def stream(dataset: Dataset, resend: bool, off: bool, **chosen: Any) -> None:
    """Take records from Kafka, and publish groups and scores.

    The brokers are those in KAFKA_BROKERS. Options are remembered. `serve` must run
    too: its workers do the matching.
    """
    if off:
        streams.turn_off(dataset)
        say(f"{dataset.name} no longer streams.")
        return
    producer = clients.producer()
    # They need the extra, which the line above has checked.
    from twinsift.streaming.consuming import Member
    from twinsift.streaming.restores import catch_up
    from twinsift.streaming.topics import Topics

    resend |= (topics := Topics()).make(streams.prepare(dataset, **chosen))
    started, stop = streams.turn_on(dataset, resend, **chosen), threading.Event()
    catch_up(dataset, topics)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_signal: stop.set())
    heartbeats.keep_beating(heartbeats.STREAM)
    say(
        f"Reading {started.records_topic} in the group {started.consumer_group}. "
        "Press Ctrl-C to stop."
    )
    Member(started, producer, stop).run()


@click.command()
@options.dataset
@click.argument("model", type=click.IntRange(0, 2**31 - 1))
def replay(dataset: Dataset, model: int) -> None:
    """Score and group every record with a model version, for the replay topics. 0 is
    the self-trained one.
    """
    streams.model_to_replay(dataset, model)
    perform(dataset, Job.Kind.REPLAY, model=model)
