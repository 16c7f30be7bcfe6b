from csp.decorators import csp_update
from django.contrib.auth.decorators import login_required
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

# Swagger UI styles its elements inline. This page shows nothing that users typed.
api_page = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

api: list[URLPattern | URLResolver] = [
    path("", include("catalog.api.urls")),
    path("datasets/<str:name>/", include("crawls.api.urls")),
    path("datasets/<str:name>/", include("annotation.api.urls")),
    path("datasets/<str:name>/", include("evaluation.api.urls")),
    path("datasets/<str:name>/", include("streaming.api.urls")),
    path("datasets/<str:name>/", include("operations.api.urls")),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", login_required(api_page), name="api"),
]

handler500 = "catalog.views.failures.server_error"

urlpatterns = [
    path("", include("accounts.urls")),
    path("", include("catalog.urls")),
    path("", include("operations.urls")),
    path("datasets/<str:name>/", include("annotation.urls")),
    path("datasets/<str:name>/", include("evaluation.urls")),
    path("api/v1/", include(api)),
]
