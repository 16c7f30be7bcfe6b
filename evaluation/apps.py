from django.apps import AppConfig


def _retrain(**signal: object) -> None:
    from evaluation.training import retrain  # loads CatBoost, which most processes never need

    retrain(**signal)  # type: ignore[arg-type]


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from catalog.signals import model_outdated

        model_outdated.connect(_retrain)
