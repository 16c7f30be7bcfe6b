"""The mock cluster has no administration, so a stand-in answers those requests."""

from concurrent.futures import Future

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigEntry

from catalog.errors import Refusal
from twinsift.operations.doctor import examine
from twinsift.streaming import clients, streams
from twinsift.streaming.topics import Topics

GROUPS = "twinsift.shop.groups"


class Controller(AdminClient):
    """The real client still checks each request's form."""

    def __init__(self, brokers):
        super().__init__({"bootstrap.servers": brokers, "log_level": 0})
        self.policies, self.forbidden = {}, set()

    def list_topics(self, **options):
        cluster = super().list_topics(**options)
        cluster.controller_id = min(cluster.brokers)
        return cluster

    def _answer(self, call, subjects, options, answer):
        getattr(super(), call)(subjects, **options)
        futures = {at: Future() for at in range(len(subjects))}
        for at, future in futures.items():
            if call in self.forbidden:
                refusal = KafkaError(KafkaError.TOPIC_AUTHORIZATION_FAILED)
                future.set_exception(KafkaException(refusal))
            else:
                future.set_result(answer(subjects[at]))
        return futures

    def create_topics(self, subjects, **options):
        def create(one):
            self.policies[one.topic] = (one.config or {}).get(
                "cleanup.policy", "delete"
            )

        return self._answer("create_topics", subjects, options, create)

    def describe_configs(self, subjects, **options):
        def describe(one):
            policy = self.policies.get(one.name, "delete")
            return {"cleanup.policy": ConfigEntry("cleanup.policy", policy)}

        return self._answer("describe_configs", subjects, options, describe)

    def incremental_alter_configs(self, subjects, **options):
        def alter(one):
            self.policies[one.name] = one.incremental_configs[0].value

        return self._answer("incremental_alter_configs", subjects, options, alter)


@pytest.fixture
def controller(kafka, monkeypatch):
    controller = Controller(kafka.brokers)
    monkeypatch.setattr(clients, "admin", lambda: controller)
    return controller


def complaints():
    return [
        one.detail for one in examine() if one.subject == "Kafka" and one.level != "ok"
    ]


def test_the_topic_of_groups_alone_is_made_compacted(shop, controller):
    stream = streams.turn_on(shop)
    assert [Topics().make(stream), Topics().make(stream)] == [True, False]
    policies = dict.fromkeys(streams.topics(stream), "delete") | {GROUPS: "compact"}
    assert (controller.policies, complaints()) == (policies, [])


@pytest.mark.parametrize("policy", ["delete", "compact,delete"])
def test_one_that_deletes_is_named_and_is_mended_or_refused(shop, controller, policy):
    Topics().make(stream := streams.turn_on(shop))
    controller.policies[GROUPS] = policy
    assert f"cleanup.policy={policy}, so groups would vanish" in complaints()[0]
    controller.forbidden = {"incremental_alter_configs"}
    with pytest.raises(Refusal, match="would vanish"):
        Topics().make(stream)
    controller.forbidden = set()
    assert Topics().make(stream)  # so every group is sent again
    assert complaints() == []
