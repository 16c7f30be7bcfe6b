from django.urls import path

from annotation.api import views

urlpatterns = [
    path("clusters/", views.Clusters.as_view()),
    path("clusters/<int:id>/", views.OneCluster.as_view(), name="api-cluster"),
    path("clusters/<int:id>/confirm/", views.Confirm.as_view()),
    path("clusters/<int:id>/split/", views.Split.as_view()),
    path("clusters/<int:id>/merge/", views.Merge.as_view()),
    path("clusters/<int:id>/take-out/", views.TakeOut.as_view()),
    path("clusters/<int:id>/move/", views.Move.as_view()),
    path("clusters/<int:id>/add-to-master-list/", views.AddToMasterList.as_view()),
    path("tasks/", views.Tasks.as_view()),
    path("tasks/lease/", views.LeaseTasks.as_view()),
    path("labels/", views.Labels.as_view(), name="api-labels"),
    path("labels/for-lead/", views.LabelsForLead.as_view()),
    path("labels/import/", views.ImportLabels.as_view()),
    path("labels/<int:id>/undo/", views.Undo.as_view()),
]
