from django.urls import path

from annotation.views import (
    adjudication,
    answers,
    cards,
    clusters,
    corrections,
    labelling,
    team,
)

urlpatterns = [
    path("label/", labelling.label, name="label"),
    path("label/earlier/", labelling.earlier_answers, name="earlier-answers"),
    path("label/release/", labelling.release, name="release"),
    path("label/find-more/", labelling.find_more, name="find-more"),
    path("label/tasks/", labelling.download_tasks, name="download-tasks"),
    path("label/tasks/<str:token>/reasons/", cards.reasons, name="reasons"),
    path("answers/", answers.answers, name="answers"),
    path("answers/upload/", answers.upload_labels, name="upload-labels"),
    path("answers/<int:judgement_id>/undo/", answers.undo, name="undo"),
    path("adjudicate/", adjudication.case, name="adjudicate"),
    path("adjudicate/doubted/", adjudication.doubted, name="doubted"),
    path("adjudicate/<int:judgement_id>/", adjudication.case, name="case"),
    path("adjudicate/<int:judgement_id>/rule/", adjudication.rule, name="rule"),
    path("adjudicate/<int:judgement_id>/undo/", adjudication.undo, name="undo-ruling"),
    path("team/", team.team_page, name="team"),
    path("team/retract/", team.retract, name="retract"),
    path(
        "team/retractions/<int:retraction_id>/undo/",
        team.undo_retraction,
        name="undo-retraction",
    ),
    path("clusters/<int:number>/", clusters.cluster_page, name="cluster"),
    path("clusters/<int:number>/graph/", clusters.graph, name="cluster-graph"),
    path("clusters/<int:number>/confirm/", corrections.confirm, name="confirm"),
    path("clusters/<int:number>/split/", corrections.split, name="split"),
    path(
        "clusters/<int:number>/add-to-master-list/",
        corrections.add_to_master_list,
        name="add-to-master-list",
    ),
    path("clusters/<int:number>/merge/<int:other>/", corrections.merge, name="merge"),
    path(
        "clusters/<int:number>/take-out/<int:record>/",
        corrections.take_out,
        name="take-out",
    ),
    path(
        "clusters/<int:number>/move/<int:record>/",
        clusters.choose_target,
        name="choose-target",
    ),
    path(
        "clusters/<int:number>/move/<int:record>/<int:other>/",
        corrections.move,
        name="move",
    ),
]
