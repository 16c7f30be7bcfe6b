"""Calls that start at the same instant, each on a database connection of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from catalog.errors import Refusal


def race(*calls):
    """What each call returned, or the `Refusal` that it raised, in the order given.

    The test needs `transactional_db`, so that the other connections see its rows. Each
    call should load its own copy of the dataset, as a request does.
    """
    assert not connection.in_atomic_block, "a race needs the transactional_db fixture"
    start = Barrier(len(calls), timeout=60)

    def compete(call):
        try:
            connection.ensure_connection()
            start.wait()
            return call()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(compete, calls))
