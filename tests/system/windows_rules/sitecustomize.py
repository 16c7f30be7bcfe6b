"""On PYTHONPATH, this refuses what Windows would: to rename or delete a file that the
process has open or mapped, or to rename a folder with one in it.
"""

import os
import subprocess
import sys
from pathlib import Path

import psutil


def in_use():
    process = psutil.Process()
    return {Path(one.path) for one in (*process.open_files(), *process.memory_maps())}


def audit(event, arguments):
    if event in ("os.rename", "os.remove"):
        *paths, folder = arguments[: 3 if event == "os.rename" else 2]
        parent = Path(
            "" if folder in (-1, None) else f"/proc/self/fd/{folder}"
        ).resolve()
        used = in_use()
        for path in (parent / os.fsdecode(one) for one in paths):
            if path.suffix != ".lock" and any(one.is_relative_to(path) for one in used):
                raise PermissionError(13, "The file is in use", str(path))


def checked(start):
    def init(process, *arguments, **options):
        assert not options.get("pass_fds") and not options.get("preexec_fn")
        start(process, *arguments, **options)

    return init


sys.addaudithook(audit)
subprocess.Popen.__init__ = checked(subprocess.Popen.__init__)
