from django.urls import path

from evaluation.views import (
    comparing,
    quality,
    record_audit,
    thresholds,
    versions,
    watching,
)

urlpatterns = [
    path("quality/", quality.quality, name="quality"),
    path("quality/summary/", quality.summary, name="quality-summary"),
    path("quality/mistakes/", quality.mistakes, name="mistakes"),
    path(
        "quality/report.html", quality.download, {"suffix": "html"}, name="report-html"
    ),
    path(
        "quality/report.json", quality.download, {"suffix": "json"}, name="report-json"
    ),
    path("quality/tuning/", thresholds.page, name="tuning"),
    path("quality/tune/", thresholds.tune, name="tune"),
    path("quality/proposals/<int:proposal_id>/apply/", thresholds.apply, name="apply"),
    path(
        "quality/switches/<int:switch_id>/roll-back/",
        thresholds.roll_back,
        name="roll-back",
    ),
    path(
        "quality/proposals/<int:proposal_id>/<str:kind>/",
        thresholds.regroupings,
        name="regroupings",
    ),
    path("quality/compare/", comparing.page, name="comparing"),
    path("quality/compare/start/", comparing.compare, name="compare"),
    path(
        "quality/compare/<int:comparison_id>/stop/",
        comparing.stop,
        name="stop-comparison",
    ),
    path("quality/adopt/", comparing.adopt, name="adopt"),
    path("quality/score/", comparing.score, name="score"),
    path("quality/watching/", watching.page, name="watching"),
    path(
        "quality/alerts/<int:alert_id>/dismiss/", watching.dismiss, name="dismiss-alert"
    ),
    path("sample/", quality.sample, name="sample"),
    path("record-audit/", record_audit.screen, name="record-audit"),
    path("record-audit/<str:token>/", record_audit.answer, name="record-audit-answer"),
    path(
        "record-audit/<str:token>/search/",
        record_audit.search,
        name="record-audit-search",
    ),
    path(
        "record-audit/answers/<int:judgement_id>/undo/",
        record_audit.undo,
        name="record-audit-undo",
    ),
    path("model/", versions.model_page, name="model"),
    path("model/train/", versions.train, name="train"),
    path("model/try/", versions.try_settings, name="try-settings"),
    path("model/pins/", versions.pin, name="pin"),
    path("model/pins/<int:pin_id>/remove/", versions.unpin, name="unpin"),
    path("model/<int:number>/", versions.version_page, name="version"),
    path("model/<int:number>/activate/", versions.activate, name="activate"),
]
