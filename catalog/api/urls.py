from django.urls import path

from catalog.api import views

urlpatterns = [
    path("datasets/", views.Datasets.as_view()),
    path("datasets/<str:name>/", views.OneDataset.as_view()),
    path("datasets/<str:name>/imports/", views.Imports.as_view()),
    path("datasets/<str:name>/records/", views.Records.as_view()),
    path("datasets/<str:name>/export/", views.Export.as_view()),
    path("datasets/<str:name>/photos/", views.Photos.as_view()),
    path("datasets/<str:name>/explanation/", views.Explanation.as_view()),
    path("datasets/<str:name>/runs/", views.Runs.as_view()),
    path("datasets/<str:name>/jobs/", views.Jobs.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/", views.OneJob.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/cancel/", views.CancelJob.as_view()),
]
