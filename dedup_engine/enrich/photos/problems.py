"""Why a photo could not be used, and the limits that it may have broken."""

from enum import StrEnum

MOST_BYTES = 20 * 2**20
MOST_PIXELS = 50_000_000


class Problem(StrEnum):
    missing = "missing"  # no such file, or the server gave an error or took too long
    refused = "refused"  # outside the photo folders, at a private address, or too large
    unreadable = "unreadable"  # not a picture
    not_fetched = "not_fetched"  # a web address, while fetching is off


class PhotoError(Exception):
    def __init__(self, problem: Problem, reason: str) -> None:
        super().__init__(reason)
        self.problem = problem
