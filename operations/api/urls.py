from django.urls import path

from operations.api import views

urlpatterns = [
    path("pipeline/", views.Pipeline.as_view()),
    path("inbox/", views.Inbox.as_view()),
    path("daily-reports/", views.DailyReports.as_view()),
]
