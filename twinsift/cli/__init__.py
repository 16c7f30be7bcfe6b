"""The `twinsift` command. Each command is thin, and calls what the pages call."""

import atexit
import gc
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured


def main() -> None:
    # By default, looking for garbage among the objects of imported modules slows every
    # short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Not setdefault: the variable may be left over from some other Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "twinsift.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")

    # The commands import models, which cannot be defined before that.
    from twinsift.cli.commands import cli  # noqa: PLC0415

    cli(prog_name="twinsift")
