from django.apps import AppConfig


class StreamsConfig(AppConfig):
    name = "catalog.streams"
    label = "streaming"
