"""The one process that has a dataset's index open: it matches what is stored, and
answers questions.
"""

import logging
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NoReturn

from django.db import Error, connection
from django.db.models import F
from django.utils import timezone
from filelock import FileLock, Timeout

from catalog import jobs
from catalog.live.matcher import LiveMatcher
from catalog.models import Dataset, Job, MatchRequest
from catalog.runs import index
from dedup_engine.errors import EngineError
from dedup_engine.evidence import fit_name

# Seconds between looks at the database: while questions keep coming, once they have
# stopped, and after an error.
BUSY_PAUSE, IDLE_PAUSE, ERROR_PAUSE = 0.005, 0.1, 5
BUSY_FOR = 30
UNCOLLECTED = timedelta(minutes=5)
# With this many records changed since the run, and this share of its records, a new run
# is better. With this many times its records waiting, it is also quicker.
LEAST_FOR_RUN, MOST_CHANGED, MOST_WAITING = 1000, 0.1, 2
RUN_AGAIN_AFTER = timedelta(minutes=10)

logger = logging.getLogger(__name__)


def serve() -> NoReturn:
    """Own every dataset that needs it and has no owner, each in a thread."""
    threads: dict[int, threading.Thread] = {}
    while True:
        try:
            behind = Dataset.objects.filter(
                wanted_change__gt=F("matched_change")
            ).values_list("pk", flat=True)
            for pk in {
                *behind,
                *MatchRequest.objects.values_list("dataset", flat=True),
            }:
                if not (pk in threads and threads[pk].is_alive()):
                    threads[pk] = threading.Thread(target=_own, args=[pk], daemon=True)
                    threads[pk].start()
        except Error as error:
            logger.warning("The database cannot be used: %s", error)
            connection.close()
            time.sleep(ERROR_PAUSE)
        time.sleep(2 * IDLE_PAUSE)


def _own(pk: int) -> None:
    with (
        suppress(Timeout, Dataset.DoesNotExist),
        Owner(Dataset.objects.get(pk=pk)) as owner,
    ):
        busy = 0.0
        while True:
            try:
                if owner.turn():
                    busy = time.monotonic()
                else:
                    time.sleep(
                        BUSY_PAUSE if time.monotonic() - busy < BUSY_FOR else IDLE_PAUSE
                    )
            except Dataset.DoesNotExist:
                break
            except Exception:
                logger.exception(
                    "Live matching of %s failed, and starts again", owner.dataset.name
                )
                connection.close()
                time.sleep(ERROR_PAUSE)
    connection.close()


class Owner:
    """Entering raises `Timeout` if another process is the owner."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._matcher: LiveMatcher | None = None
        self._lock = FileLock(dataset.folder / "matcher.lock", blocking=False)
        self._weighed = -1.0

    def __enter__(self) -> "Owner":
        self._lock.acquire()
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()
        self._lock.release()

    def turn(self) -> bool:
        """Match one batch and answer the questions that can be answered.

        Says whether there was anything to do.
        """
        # Read first, so that the dataset is at least as new as the questions.
        questions = list(
            MatchRequest.objects.filter(
                dataset=self.dataset, answer__isnull=True
            ).order_by("pk")
        )
        self.dataset.refresh_from_db()
        has_unmatched = self.dataset.wanted_change > self.dataset.matched_change
        if (questions or has_unmatched) and self._predates_upgrade():
            self._ask_for_run()
            _fail(
                questions,
                "Twinsift has been upgraded since the last run. Live matching waits "
                "for the next one.",
            )
            return False
        is_behind = has_unmatched and not self._leaves_it_to_a_run()
        is_stale = self._matcher is not None and not self._is_current(self._matcher)
        if not (self.dataset.generation and (is_behind or questions or is_stale)):
            return False
        try:
            matcher = self.matcher()
            if is_behind:
                matcher.step()
            answered = [self._answer(matcher, request) for request in questions]
        except Exception as error:
            self._close()
            cause = (
                str(error)
                if isinstance(error, EngineError)
                else f"Matching failed ({type(error).__name__})."
            )
            with suppress(Error):
                _fail(questions, cause)
            raise
        return is_behind or any(answered)

    def matcher(self) -> LiveMatcher:
        held = self._matcher
        if held and self._is_current(held):
            return held
        self._close()
        MatchRequest.objects.filter(
            created_at__lt=timezone.now() - UNCOLLECTED
        ).delete()
        self._matcher = LiveMatcher(
            self.dataset, self.dataset.runs.get(number=self.dataset.generation)
        )
        return self._matcher

    def _is_current(self, matcher: LiveMatcher) -> bool:
        return matcher.run.number == self.dataset.generation and index.is_complete(
            matcher.marker
        )

    def _predates_upgrade(self) -> bool:
        run = None if self._matcher else self.dataset.live_run
        return run is not None and not fit_name(run.evidence_folder)

    def _answer(self, matcher: LiveMatcher, request: MatchRequest) -> bool:
        asked: dict[str, Any] = request.question
        if self.dataset.matched_change < asked.pop("change", 0):
            return False
        matches = (
            matcher.try_out(**asked)
            if "values" in asked
            else matcher.matches_of(**asked)
        )
        answer = {
            "run": matcher.run.number,
            "threshold": matcher.run.threshold,
            "matches": matches,
        }
        MatchRequest.objects.filter(pk=request.pk).update(answer=answer)
        return True

    def _leaves_it_to_a_run(self) -> bool:
        """Asks for a run when many records have changed, and waits for it when most of
        them are unmatched.
        """
        dataset = self.dataset
        run = dataset.live_run
        records = run.summary["records"] if run else 0

        def are_many(since: int, share: float) -> bool:
            many = max(LEAST_FOR_RUN, int(share * records))
            return dataset.records.filter(changed__gt=since)[many : many + 1].exists()

        waits = run is None or are_many(dataset.matched_change, MOST_WAITING)
        # Counting since the run takes longer, so it is done once in a while.
        is_due, self._weighed = self._weighed != (now := time.monotonic() // 60), now
        since = run.change if run and is_due else dataset.matched_change
        if waits or are_many(since, MOST_CHANGED):
            self._ask_for_run()
        return waits

    def _ask_for_run(self) -> None:
        """Not while one is under way, nor soon after one failed or was cancelled."""
        last = self.dataset.jobs.filter(kind=Job.Kind.RUN).order_by("pk").last()
        if (
            last is None
            or last.state == Job.State.DONE
            or (last.finished_at or timezone.now()) < _long_ago()
        ):
            jobs.submit(self.dataset, Job.Kind.RUN)

    def _close(self) -> None:
        held, self._matcher = self._matcher, None
        if held:
            with suppress(EngineError):  # its folder may be gone
                held.close()


def _fail(questions: list[MatchRequest], cause: str) -> None:
    MatchRequest.objects.filter(pk__in=[one.pk for one in questions]).update(
        answer={"error": cause}
    )


def _long_ago() -> datetime:
    return timezone.now() - RUN_AGAIN_AFTER
