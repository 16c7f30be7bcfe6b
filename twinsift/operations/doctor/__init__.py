"""What is misconfigured or unreachable.

Each check gives findings, changes nothing, and shows no password.
"""

from collections.abc import Callable, Iterator

from twinsift.operations.doctor import contents, services
from twinsift.operations.doctor.findings import Finding, Findings, Level


def examine() -> Iterator[Finding]:
    checks = {
        "Data folder": services.check_folder,
        "Settings": services.check_settings,
        "Broker": services.check_broker,
        "Qdrant": services.check_qdrant,
        "Shared storage": services.check_storage,
        "Mail": services.check_mail,
        "Sign-in": services.check_sign_in,
    }
    yield from _each(checks)
    database = list(_each({"Database": services.check_database}))
    yield from database
    if all(found.level == Level.OK for found in database):
        yield from _each(
            {
                "Processes": contents.check_processes,
                "Datasets": contents.check_datasets,
                "Tokens": contents.check_tokens,
                "Inbox": contents.check_inbox,
                "Kafka": services.check_kafka,
            }
        )


def _each(checks: dict[str, Callable[[], Findings]]) -> Iterator[Finding]:
    for subject, check in checks.items():
        try:
            yield from (
                Finding(level, subject, " ".join(detail.split()))
                for level, detail in check()
            )
        except Exception as error:  # one check's trouble must not hide the others
            yield Finding(Level.FAULT, subject, " ".join(str(error).split()))
