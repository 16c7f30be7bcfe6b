"""On PYTHONPATH, this reads any table in chunks. With LEAVE_CHUNKS a job takes none
that others could, and with DONE_FILE a worker lists those that it has done.
"""

import json
import os
from pathlib import Path

import django

setup = django.setup


def setup_with_hooks(*given, **named):
    setup(*given, **named)
    django.setup = setup
    from catalog.runs import chunks
    from dedup_engine import fitting

    fitting.MOST_AT_ONCE = fitting.SAMPLE = 100
    claim, do = chunks._claim, chunks._OpenStage.do

    def do_and_list(stage, chunk):
        do(stage, chunk)
        with Path(os.environ["DONE_FILE"]).open("a") as file:
            print(json.dumps([chunk.work, chunk.number]), file=file)

    if "LEAVE_CHUNKS" in os.environ:
        chunks._claim = lambda chunk: bool(chunk.error) and claim(chunk)
    if "DONE_FILE" in os.environ:
        chunks._OpenStage.do = do_and_list


django.setup = setup_with_hooks
