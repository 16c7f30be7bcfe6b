from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import queue, review
        from catalog import signals

        signals.withdrawals_changed.connect(queue.follow_withdrawals)
        signals.run_published.connect(review.renew)
