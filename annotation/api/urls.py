from django.urls import path

from annotation.api import clusters, labels, tasks, team

urlpatterns = [
    path("clusters/", clusters.Clusters.as_view()),
    path("clusters/<int:id>/", clusters.OneCluster.as_view(), name="api-cluster"),
    path("clusters/<int:id>/confirm/", clusters.Confirm.as_view()),
    path("clusters/<int:id>/split/", clusters.Split.as_view()),
    path("clusters/<int:id>/merge/", clusters.Merge.as_view()),
    path("clusters/<int:id>/take-out/", clusters.TakeOut.as_view()),
    path("clusters/<int:id>/move/", clusters.Move.as_view()),
    path("clusters/<int:id>/add-to-master-list/", clusters.AddToMasterList.as_view()),
    path("clusters/<int:id>/parts/", clusters.Parts.as_view()),
    path("new-places/", clusters.NewPlaces.as_view()),
    path("tasks/", tasks.Tasks.as_view()),
    path("tasks/lease/", tasks.LeaseTasks.as_view()),
    path("tasks/release/", tasks.ReleaseTasks.as_view()),
    path("tasks/file/", tasks.TaskFile.as_view()),
    path("tasks/review/", tasks.ReviewTasks.as_view()),
    path("labels/", labels.Labels.as_view()),
    path("labels/for-lead/", labels.LabelsForLead.as_view()),
    path("labels/import/", labels.ImportLabels.as_view()),
    path("labels/<int:id>/undo/", labels.Undo.as_view()),
    path("team/", team.Figures.as_view()),
    path("team/policy/", team.TeamPolicy.as_view()),
    path("team/doubted/", team.Doubted.as_view()),
    path("team/retractions/", team.Retractions.as_view()),
    path("team/retractions/<int:id>/undo/", team.UndoRetraction.as_view()),
]
