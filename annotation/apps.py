from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import renewals, review, task_states
        from catalog import signals

        signals.withdrawals_changed.connect(task_states.follow_withdrawals)
        signals.records_edited.connect(renewals.follow_edits)
        signals.run_published.connect(review.renew)
