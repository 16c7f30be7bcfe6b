from django.urls import path

from operations import views

urlpatterns = [
    path("health/", views.health),
    path("ready/", views.ready),
    path("metrics/", views.metrics),
]
