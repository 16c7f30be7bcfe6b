from django.urls import path

from annotation.views import answers, clusters, labelling

urlpatterns = [
    path("label/", labelling.label, name="label"),
    path("label/next/", labelling.next_pairs, name="next-pairs"),
    path("label/release/", labelling.release, name="release"),
    path("label/tasks/", labelling.download_tasks, name="download-tasks"),
    path("answers/", answers.answers, name="answers"),
    path("answers/upload/", answers.upload_labels, name="upload-labels"),
    path("answers/<int:judgement_id>/undo/", answers.undo, name="undo"),
    path("clusters/<int:number>/", clusters.cluster_page, name="cluster"),
    path("clusters/<int:number>/confirm/", clusters.confirm, name="confirm"),
    path("clusters/<int:number>/split/", clusters.split, name="split"),
    path("clusters/<int:number>/add-to-master-list/", clusters.add_to_master_list, name="add-to-master-list"),
    path("clusters/<int:number>/merge/<int:other>/", clusters.merge, name="merge"),
]
