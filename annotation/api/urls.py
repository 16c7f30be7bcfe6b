from django.urls import path

from annotation.api import team, views

urlpatterns = [
    path("clusters/", views.Clusters.as_view()),
    path("clusters/<int:id>/", views.OneCluster.as_view(), name="api-cluster"),
    path("clusters/<int:id>/confirm/", views.Confirm.as_view()),
    path("clusters/<int:id>/split/", views.Split.as_view()),
    path("clusters/<int:id>/merge/", views.Merge.as_view()),
    path("clusters/<int:id>/take-out/", views.TakeOut.as_view()),
    path("clusters/<int:id>/move/", views.Move.as_view()),
    path("clusters/<int:id>/add-to-master-list/", views.AddToMasterList.as_view()),
    path("clusters/<int:id>/parts/", views.Parts.as_view()),
    path("new-places/", views.NewPlaces.as_view()),
    path("tasks/", views.Tasks.as_view()),
    path("tasks/lease/", views.LeaseTasks.as_view()),
    path("tasks/release/", views.ReleaseTasks.as_view()),
    path("tasks/file/", views.TaskFile.as_view()),
    path("tasks/review/", views.ReviewTasks.as_view()),
    path("labels/", views.Labels.as_view(), name="api-labels"),
    path("labels/for-lead/", views.LabelsForLead.as_view()),
    path("labels/import/", views.ImportLabels.as_view()),
    path("labels/<int:id>/undo/", views.Undo.as_view()),
    path("team/", team.Figures.as_view()),
    path("team/policy/", team.TeamPolicy.as_view()),
    path("team/doubted/", team.Doubted.as_view()),
    path("team/retractions/", team.Retractions.as_view()),
    path("team/retractions/<int:id>/undo/", team.UndoRetraction.as_view()),
]
