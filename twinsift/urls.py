from csp.decorators import csp_update
from django.contrib.auth.decorators import login_required
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from annotation.api.turns import Turn
from twinsift.web.api import matching, records, setups

# Swagger UI styles its elements inline. This page shows nothing that users typed.
api_page = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

record_calls = [
    path("imports/", records.Imports.as_view()),
    path("imports/<int:id>/undo/", records.UndoImport.as_view()),
    path("sources/remove/", records.RemoveSource.as_view()),
    path("columns/remove/", records.RemoveColumn.as_view()),
    path("columns/make-id/", records.MakeId.as_view()),
    path("setup/", setups.Setup.as_view()),
    path("records/", records.Records.as_view()),
    path("records/withdraw/", records.Withdraw.as_view()),
    path("erasures/", records.Erasures.as_view()),
    path("photos/", records.Photos.as_view()),
    path("match/", matching.Match.as_view()),
]
api: list[URLPattern | URLResolver] = [
    path("", include("catalog.api.urls")),
    path("datasets/<str:name>/", include(record_calls)),
    path("datasets/<str:name>/", include("annotation.api.urls")),
    path("datasets/<str:name>/", include("evaluation.api.urls")),
    path("datasets/<str:name>/", include("twinsift.streaming.api")),
    path("datasets/<str:name>/", include("twinsift.operations.api")),
    path("turns/<uuid:uid>/", Turn.as_view(), name="turn"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", login_required(api_page), name="api"),
]

handler500 = "twinsift.web.failures.server_error"

urlpatterns = [
    path("", include("twinsift.web.urls")),
    path("", include("catalog.urls")),
    path("", include("twinsift.operations.views")),
    path("datasets/<str:name>/", include("annotation.urls")),
    path("datasets/<str:name>/", include("evaluation.urls")),
    path("api/v1/", include(api)),
]
