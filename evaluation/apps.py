from django.apps import AppConfig


def _retrain(**signal: object) -> None:
    from evaluation.training import retrain  # loads CatBoost, which most processes never need

    retrain(**signal)  # type: ignore[arg-type]


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation.signals import answered
        from catalog.signals import model_outdated
        from evaluation import second_looks

        model_outdated.connect(_retrain)
        answered.connect(second_looks.follow_answers)
