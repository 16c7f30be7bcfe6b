from django.urls import path

from catalog.api import matching, merged_records, views

urlpatterns = [
    path("datasets/", views.Datasets.as_view()),
    path("datasets/<str:name>/", views.OneDataset.as_view()),
    path("datasets/<str:name>/imports/", views.Imports.as_view()),
    path("datasets/<str:name>/records/", views.Records.as_view()),
    path("datasets/<str:name>/erasures/", views.Erasures.as_view()),
    path("datasets/<str:name>/match/", matching.Match.as_view()),
    path("datasets/<str:name>/export/", views.Export.as_view()),
    path("datasets/<str:name>/merged-records/", merged_records.MergedRecords.as_view()),
    path(
        "datasets/<str:name>/merged-records/<int:id>/",
        merged_records.OneMergedRecord.as_view(),
        name="api-merged-record",
    ),
    path("datasets/<str:name>/merge-rules/", merged_records.MergeRules.as_view()),
    path("datasets/<str:name>/feed/", merged_records.Feed.as_view()),
    path("datasets/<str:name>/photos/", views.Photos.as_view()),
    path("datasets/<str:name>/explanation/", views.Explanation.as_view()),
    path("datasets/<str:name>/runs/", views.Runs.as_view()),
    path("datasets/<str:name>/jobs/", views.Jobs.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/", views.OneJob.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/cancel/", views.CancelJob.as_view()),
]
