"""What Celery calls."""

from celery import shared_task


@shared_task
def advance_daily_pipeline() -> None:
    from operations.daily import advance_all  # loads scipy, which the scheduler itself never needs

    advance_all()
