from django.urls import path

from streaming.api import views

urlpatterns = [path("replays/", views.Replays.as_view())]
