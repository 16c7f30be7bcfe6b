"""Django and Celery settings.

The environment variables are listed in docs/commands.md.
"""

import logging
import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from twinsift.settings import backends, environment

HOME = environment.home()
SECRET_KEY = environment.secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *os.environ.get("TWINSIFT_HOSTS", "").replace(",", " ").split(),
]

# The address that people use, when a proxy stands in front.
SITE = environment.site("TWINSIFT_URL")
TRUSTED_PROXY = os.environ.get("TWINSIFT_PROXY", "").strip() or (
    "127.0.0.1" if SITE else ""
)
if SITE:
    ALLOWED_HOSTS.append(SITE.netloc.removesuffix(f":{SITE.port}"))
    CSRF_TRUSTED_ORIGINS = [SITE.geturl()]
if SITE and SITE.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = (
        SECURE_SSL_REDIRECT
    ) = True
    SECURE_SSL_HOST = SITE.netloc
    # Probes and Prometheus come past the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^(health|ready|metrics)/?$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
# These two would bind every other site under the host's name, which is its owner's to
# decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries templates/ and static/ inside this package; a checkout has them beside
# it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "catalog",
    "catalog.accounts",
    "catalog.crawls",
    "catalog.streams",
    "annotation",
    "evaluation",
    "twinsift.operations",
]
MIDDLEWARE = [
    "twinsift.web.middleware.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "twinsift.web.languages.chosen_language",
    "django_htmx.middleware.HtmxMiddleware",
    "twinsift.web.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "catalog.accounts.submissions.ActOnce",
    "twinsift.web.failures.refuse_nul_in_address",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "twinsift.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "catalog.datasets.access.abilities",
                "catalog.accounts.submissions.typed",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "catalog.display.template_filters",
            ],
        },
    }
]

DATABASES = {"default": backends.database(HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ru", "Русский"), ("cs", "Čeština")]
LANGUAGE_COOKIE_NAME = "twinsift_language"
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "twinsift.formats"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By name and address together: an office shares an address, and a stranger must not
# lock a person out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_SENSITIVE_PARAMETERS: list[str] = []
AXES_LOCKOUT_CALLABLE = "twinsift.web.signing_in.locked_out"
OIDC_ISSUER = os.environ.get("TWINSIFT_OIDC_ISSUER", "").strip()
OIDC_CLIENT_ID = os.environ.get("TWINSIFT_OIDC_CLIENT_ID", "").strip()
OIDC_CLIENT_SECRET = os.environ.get("TWINSIFT_OIDC_CLIENT_SECRET", "").strip()
OIDC_NAME_CLAIM = os.environ.get("TWINSIFT_OIDC_NAME_CLAIM", "").strip() or "email"
if OIDC_ISSUER and not (OIDC_CLIENT_ID and environment.is_private(OIDC_ISSUER)):
    raise ImproperlyConfigured(
        "TWINSIFT_OIDC_ISSUER must be an https address, and TWINSIFT_OIDC_CLIENT_ID "
        "must be set with it."
    )
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "datasets"
LOGOUT_REDIRECT_URL = "sign-in"
# Browsers share cookies between the ports of one host, so Django's default names would
# clash with other local apps.
SESSION_COOKIE_NAME = "twinsift_session"
CSRF_FAILURE_VIEW = "twinsift.web.middleware.stale_form"
CSRF_COOKIE_NAME = "twinsift_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# Splitting a cluster posts a field per member, and the upload form one per column.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
MAP_TILES = os.environ.get("TWINSIFT_MAP_TILES", "")
MAP_CREDIT = (
    os.environ.get("TWINSIFT_MAP_CREDIT", "© OpenStreetMap contributors")
    if MAP_TILES
    else ""
)
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": [
            "'self'",
            "data:",
            *(["{}://{}".format(*urlsplit(MAP_TILES))] if MAP_TILES else []),
        ],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CALLS_PER_MINUTE = environment.count("TWINSIFT_CALLS_PER_MINUTE", 6000)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "catalog.accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "catalog.api.conventions.TextJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_THROTTLE_CLASSES": ["catalog.api.throttling.CallsPerMinute"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "catalog.api.conventions.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "catalog.api.base.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Twinsift API",
    "DESCRIPTION": (
        "Send a token from your account page as `Authorization: Bearer TOKEN`. Ids "
        "are always strings."
    ),
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "ENUM_NAME_OVERRIDES": {
        "Purpose": "annotation.models.Purpose",
        "SampledPurpose": "evaluation.limits.SAMPLED",
    },
}

# Named by path, so that the web process never loads the matcher and `catalog` never
# imports the apps above it.
JOB_HANDLERS = {
    "run": "evaluation.runs.run",
    "adopt": "evaluation.runs.adopt",
    "sample": "evaluation.audits.sampling.sample",
    "train": "evaluation.training.train",
    "tune": "evaluation.tuning.tune",
    "load": "twinsift.operations.inbox.load",
    "report": "twinsift.operations.reporting.report",
    "replay": "twinsift.streaming.replay.replay",
}
AFTER_BLIND_ANSWERS = "evaluation.follow_ups.follow"
AFTER_MATCHING = "annotation.queue.live_review.follow_matching"
JOB_SENDER = "twinsift.celery.app"
# For the chunks of a run, where some workers do not have the data folder.
SHARED_STORAGE = os.environ.get("TWINSIFT_SHARED_STORAGE", "").strip()
BROKER_FILE = HOME / "broker.sqlite3"
CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS = backends.broker(
    BROKER_FILE, SHARED_STORAGE or SECRET_KEY
)
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "short"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BEAT_SCHEDULE_FILENAME = str(HOME / "schedule")
CELERY_BEAT_SCHEDULE = {
    "recover jobs": {
        "task": "twinsift.celery.recover_jobs",
        "schedule": 15,
        "options": {"expires": 15},
    },
    "watch quality": {
        "task": "twinsift.celery.watch",
        "schedule": 60,
        "options": {"expires": 60},
    },
    "post decisions": {
        "task": "twinsift.celery.post_decisions",
        "schedule": 3,
        "options": {"expires": 3},
    },
    "daily pipeline": {
        "task": "twinsift.celery.advance_daily_pipeline",
        "schedule": 10,
        "options": {"expires": 10},
    },
    "discard old uploads": {
        "task": "twinsift.celery.discard_old_uploads",
        "schedule": 3600,
    },
}
if CELERY_BROKER_URL.startswith("sqla"):
    CELERY_BEAT_SCHEDULE["empty the broker"] = {
        "task": "twinsift.celery.delete_delivered_messages",
        "schedule": 3600,
    }

(
    EMAIL_HOST,
    EMAIL_PORT,
    EMAIL_HOST_USER,
    EMAIL_HOST_PASSWORD,
    EMAIL_USE_TLS,
    EMAIL_USE_SSL,
) = backends.mail_server()
EMAIL_BACKEND, EMAIL_TIMEOUT = "evaluation.alerts.smtp.Backend", 20
DEFAULT_FROM_EMAIL = os.environ.get("TWINSIFT_MAIL_FROM") or "twinsift@localhost"
ALLOW_PRIVATE_WEBHOOKS = os.environ.get("TWINSIFT_ALLOW_PRIVATE_WEBHOOKS") == "1"
QDRANT_URL = os.environ.get("QDRANT_URL", "")
QDRANT_API_KEY = os.environ.get("QDRANT_API_KEY", "")
QDRANT_SHARDS, QDRANT_REPLICAS = (
    environment.count("QDRANT_SHARDS", 1),
    environment.count("QDRANT_REPLICAS", 1),
)
CHUNKED_FROM = environment.count("TWINSIFT_CHUNKED_FROM", 50_000)
CHUNK_SIZE = environment.count("TWINSIFT_CHUNK_SIZE", 5000)
# 0 for one on each core.
CHUNK_PROCESSES = environment.count("TWINSIFT_CHUNK_PROCESSES", 0)
MATCH_WAIT_SECONDS = 10
ALLOW_PRIVATE_PHOTOS = os.environ.get("TWINSIFT_ALLOW_PRIVATE_PHOTOS") == "1"
GEOCODER_URL = os.environ.get("TWINSIFT_GEOCODER_URL", "")
# The public server allows four requests a minute to a program that runs regularly.
GEOCODER_DELAY = environment.seconds(
    "TWINSIFT_GEOCODER_DELAY",
    15 if "nominatim.openstreetmap.org" in GEOCODER_URL else 1,
)
KAFKA_BROKERS = os.environ.get("KAFKA_BROKERS", "").strip()
KAFKA_CONFIG = os.environ.get("KAFKA_CONFIG", "")
INBOX = Path(os.environ.get("TWINSIFT_INBOX") or HOME / "inbox").expanduser().resolve()
INBOX_QUIET_SECONDS = environment.seconds("TWINSIFT_INBOX_QUIET_SECONDS", 60)
DAILY_AT = environment.time_of_day("TWINSIFT_DAILY_AT", "03:00")
METRICS_TOKEN = os.environ.get("TWINSIFT_METRICS_TOKEN", "").strip()

LOG_LEVEL = environment.choice("TWINSIFT_LOG_LEVEL", "warning", "info", "error").upper()
LOG_FORMATS = {
    "plain": {
        "class": "twinsift.settings.log_lines.OneLine",
        "format": "{asctime} {levelname} {name}: {message}",
        "style": "{",
    },
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "process", "message"],
        "rename_fields": {"levelname": "level", "name": "logger"},
        "timestamp": "time",
        # Django attaches the request, whose address may hold a sign-in link.
        "reserved_attrs": [*vars(logging.makeLogRecord({})), "request", "data"],
    },
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "chosen": LOG_FORMATS[environment.choice("TWINSIFT_LOG_FORMAT", *LOG_FORMATS)]
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        # Only ours are turned up: Celery would log each of the scheduler's ticks.
        **{
            name: {"level": LOG_LEVEL}
            for name in ("twinsift", "catalog", "annotation", "evaluation")
        },
    },
}
