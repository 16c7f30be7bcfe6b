from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import queue, review
        from catalog import signals

        signals.records_withdrawn.connect(queue.retire_withdrawn)
        signals.run_published.connect(review.renew)
