from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import review, task_states
        from catalog import signals

        signals.withdrawals_changed.connect(task_states.follow_withdrawals)
        signals.run_published.connect(review.renew)
