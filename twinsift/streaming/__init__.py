"""Kafka: records in, and groups and scores out.

Offsets are committed after the batch is stored, and an outbox row is deleted after the
brokers have it. So a crash repeats messages and loses none. Its tables are in
`catalog.streams`.
"""
