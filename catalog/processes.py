"""Starting other Python processes and telling whether one has died, on any system."""

import socket
import subprocess
import sys
from subprocess import DEVNULL
from typing import Any

import psutil


def start(
    *arguments: str, stdin: int = DEVNULL, output: int | None = None
) -> subprocess.Popen[bytes]:
    """In a group of its own, which keeps Ctrl-C for this process alone.

    In a session of its own, Linux would ignore its low priority. `-P` keeps a folder
    named like one of our packages, in the working directory, from being imported.
    """
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        stdin=stdin,
        stdout=output,
        stderr=output,
    )


def this_process() -> dict[str, Any]:
    return {"host": socket.gethostname(), "pid": psutil.Process().pid}


def has_died(host: str, pid: int) -> bool:
    """Only a process of this host can be known to have."""
    try:
        return (
            host == socket.gethostname()
            and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        )
    except psutil.NoSuchProcess:
        return True
