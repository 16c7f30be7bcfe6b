from django.urls import include, path

from catalog.views import clusters, datasets, jobs, members, merged_records

dataset_pages = [
    path("", datasets.dataset_overview, name="overview"),
    path("source-rates/", datasets.source_rates, name="source-rates"),
    path("clusters/", clusters.cluster_list, name="clusters"),
    path("clusters/why/", clusters.why, name="why"),
    path(
        "clusters/<int:number>/merged/",
        merged_records.merged_record,
        name="merged-record",
    ),
    path("photo/", clusters.photo, name="photo"),
    path("data/", datasets.data, name="data"),
    path("export/", datasets.export, name="export"),
    path("settings/", datasets.dataset_settings, name="settings"),
    path("settings/merged-records/", merged_records.merge_rules, name="merge-rules"),
    path("settings/members/", members.members, name="members"),
    path("runs/", jobs.history, name="runs"),
    path("runs/start/", jobs.start_run, name="start-run"),
    path("activity/", jobs.activity, name="activity"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel"),
]

urlpatterns = [
    path("", datasets.dataset_list, name="datasets"),
    path("datasets/<str:name>/", include(dataset_pages)),
]
