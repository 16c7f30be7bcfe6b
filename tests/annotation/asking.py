"""Short ways to queue questions and to answer them."""

from annotation import queue
from annotation.answers import adjudication
from annotation.models import Policy, Purpose
from catalog.datasets import access
from catalog.models import Role
from tests.support import answer, author, pks

LABELS = "/api/v1/datasets/shop/labels/"


def ask(dataset, *questions, **policy):
    Policy.objects.update_or_create(dataset=dataset, defaults=policy)
    return queue.enqueue(
        dataset,
        Purpose.TRAIN,
        [queue.question(pks(dataset, keys)) for keys in questions],
    )


def give(dataset, user, task, verdict, **details):
    return answer(dataset, author(user), task, verdict, **details)[0]


def troubles(dataset):
    return [
        adjudication.case_of(one).trouble
        for one in dataset.judgements.for_lead().order_by("pk")
    ]


def as_moderator(client, dataset, user):
    access.grant(dataset, user, Role.MODERATOR)
    client.force_login(user)
    return client
