from django.urls import path

from crawls.api import views

urlpatterns = [
    path("crawls/admit/", views.Admit.as_view()),
    path("crawls/failures/", views.Failures.as_view()),
    path("crawls/forget/", views.Forget.as_view()),
    path("crawls/flagged/", views.Flagged.as_view()),
]
