"""Which addresses a crawler should fetch: each one once per crawl, and again if it
failed or gave a stub.
"""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from catalog.crawls.flagged import flagged_addresses
from catalog.crawls.models import Admission
from catalog.models import Dataset
from dedup_engine.values.urls import canonical_url


@dataclass(frozen=True)
class Crawl:
    dataset: Dataset
    source: str
    name: str

    @property
    def admissions(self) -> QuerySet[Admission]:
        return Admission.objects.filter(
            dataset=self.dataset, source=self.source, crawl=self.name
        )


@dataclass
class Answer:
    """Each address that was asked about, as it was given, in one of three lists."""

    fetch: list[str] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)
    invalid: list[str] = field(default_factory=list)


def admit(crawl: Crawl, urls: Sequence[str]) -> Answer:
    """However many crawlers ask at once, one of them is told to fetch each address."""
    digests = [_digest(url) for url in urls]
    won = _claim(crawl, set(digests) - {""})
    answer = Answer()
    for url, digest in zip(urls, digests, strict=True):
        (
            answer.fetch if digest in won else answer.seen if digest else answer.invalid
        ).append(url)
        won.discard(digest)
    return answer


def report_failures(crawl: Crawl, urls: Sequence[str]) -> int:
    """Let these addresses be admitted again.

    Returns how many were admitted and not yet reported.
    """
    with transaction.atomic():
        return (
            _locked(crawl, set(map(_digest, urls)))
            .filter(failed=False)
            .update(failed=True)
        )


def forget(crawl: Crawl) -> int:
    """Drop a finished crawl's addresses. Returns how many there were."""
    return crawl.admissions.delete()[0]


def _claim(crawl: Crawl, digests: set[str]) -> set[str]:
    """Stamp whatever is free with a token, and see what bears it.

    The unique index decides between rivals.
    """
    run = crawl.dataset.live_run
    flagged = digests & {
        _digest(address.url) for address in flagged_addresses(run, crawl.source)
    }
    claim = uuid.uuid4()
    stamp = {"claim": claim, "admitted_at": timezone.now(), "failed": False}
    # Sorted, so that two batches that overlap wait for each other in one order and
    # cannot deadlock.
    rows = [
        Admission(
            dataset=crawl.dataset,
            source=crawl.source,
            crawl=crawl.name,
            digest=digest,
            **stamp,
        )
        for digest in sorted(digests)
    ]
    with transaction.atomic():
        Admission.objects.bulk_create(rows, ignore_conflicts=True)
        asked = _locked(crawl, digests)
        asked.filter(failed=True).update(**stamp)
        if run and flagged:
            # A run that began before the address was admitted judged an earlier fetch,
            # perhaps last night's.
            stale = asked.filter(
                digest__in=flagged, refetched=False, admitted_at__lt=run.started_at
            )
            stale.update(**stamp, refetched=True)
        return set(asked.filter(claim=claim).values_list("digest", flat=True))


def _locked(crawl: Crawl, digests: set[str]) -> QuerySet[Admission]:
    """Inside a transaction: the admissions of these addresses, locked in the order that
    every request uses.
    """
    admissions = crawl.admissions.filter(digest__in=digests)
    list(admissions.select_for_update().order_by("digest").values_list("pk"))
    return admissions


def _digest(url: str) -> str:
    canonical = canonical_url(url)
    return (
        hashlib.blake2b(canonical.encode(), digest_size=16).hexdigest()
        if canonical
        else ""
    )
