from django.urls import path

from catalog.api import crawls, feed, members, merged_records, views

urlpatterns = [
    path("datasets/", views.Datasets.as_view()),
    path("datasets/<str:name>/", views.OneDataset.as_view()),
    path("datasets/<str:name>/export/", views.Export.as_view()),
    path("datasets/<str:name>/merged-records/", merged_records.MergedRecords.as_view()),
    path(
        "datasets/<str:name>/merged-records/<int:id>/",
        merged_records.OneMergedRecord.as_view(),
        name="api-merged-record",
    ),
    path("datasets/<str:name>/merge-rules/", merged_records.MergeRules.as_view()),
    path("datasets/<str:name>/feed/", feed.Feed.as_view()),
    path("datasets/<str:name>/explanation/", views.Explanation.as_view()),
    path("datasets/<str:name>/sources/", views.Sources.as_view()),
    path("datasets/<str:name>/members/", members.Members.as_view()),
    path("datasets/<str:name>/members/<str:username>/", members.OneMember.as_view()),
    path("datasets/<str:name>/photo/", views.Photo.as_view()),
    path("datasets/<str:name>/runs/", views.Runs.as_view()),
    path("datasets/<str:name>/jobs/", views.Jobs.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/", views.OneJob.as_view()),
    path("datasets/<str:name>/jobs/<int:id>/cancel/", views.CancelJob.as_view()),
    path("datasets/<str:name>/crawls/admit/", crawls.Admit.as_view()),
    path("datasets/<str:name>/crawls/failures/", crawls.Failures.as_view()),
    path("datasets/<str:name>/crawls/forget/", crawls.Forget.as_view()),
    path("datasets/<str:name>/crawls/flagged/", crawls.Flagged.as_view()),
]
