from django.apps import AppConfig


class StreamingConfig(AppConfig):
    name = "streaming"

    def ready(self) -> None:
        from catalog import signals
        from streaming import outbox

        signals.clusters_changed.connect(outbox.add_groups)
        signals.decisions_changed.connect(outbox.add_decisions)
        signals.pairs_scored.connect(outbox.add_scores)
        signals.run_going_live.connect(outbox.add_scores_of_run)
