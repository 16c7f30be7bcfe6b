from django.urls import path

from evaluation.api import comparing, views

urlpatterns = [
    path("samples/", views.Samples.as_view()),
    path("report/", views.Report.as_view()),
    path("report/html/", views.ReportFile.as_view()),
    path("curve/", views.Curve.as_view()),
    path("tasks/<str:id>/search/", views.Searches.as_view()),
    path("plans/", views.Plans.as_view()),
    path("alerts/", views.Alerts.as_view()),
    path("alerts/<int:id>/dismiss/", views.Dismiss.as_view()),
    path("watching/", views.Watching.as_view()),
    path("pins/", views.Pins.as_view()),
    path("pins/<int:id>/", views.OnePin.as_view()),
    path("trials/", views.Trials.as_view()),
    path("rollback/", views.Rollback.as_view()),
    path("models/", views.Models.as_view()),
    path("models/<int:number>/", views.OneModel.as_view()),
    path("models/<int:number>/activate/", views.Activate.as_view()),
    path("proposals/", views.Proposals.as_view()),
    path("proposals/<int:id>/apply/", views.Apply.as_view()),
    path("proposals/<int:id>/regroupings/", views.Regroupings.as_view()),
    path("runs/adopt/", comparing.Adopt.as_view()),
    path("comparisons/", comparing.Comparisons.as_view()),
    path("comparisons/<int:id>/stop/", comparing.StopComparison.as_view()),
    path("score/", comparing.Score.as_view()),
]
