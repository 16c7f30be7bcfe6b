"""What programs may rely on, a line for each thing. To add what is new: python -m tests.promises.surface"""

import dataclasses
import inspect
import os
import re
from enum import Enum
from pathlib import Path
from pkgutil import resolve_name

import click
import django

SNAPSHOT = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).parents[2]


def commands(command=None, name="twinsift"):
    from twinsift.cli.commands import cli

    command = command or cli
    yield f"command {name}"
    for place, argument in enumerate(one for one in command.params if isinstance(one, click.Argument)):
        yield f"command {name} argument {place + 1}: {argument.name}"
    for parameter in (one for one in command.params if not getattr(one, "hidden", False)):
        if isinstance(parameter, click.Option):
            yield from (f"command {name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
        for choice in getattr(parameter.type, "choices", ()):
            yield f"command {name} {parameter.opts[0]} {choice}"
    for word, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(child, f"{name} {word}")


def pages():
    from tests.twinsift.web.test_roles import routes

    return (f"route {route}" for route in routes() if not route.startswith("/api/v1/datasets/"))


def calls():
    from drf_spectacular.generators import SchemaGenerator

    document = SchemaGenerator().get_schema(public=True)

    def fields(part):
        """The names at the top of a body, or of the items that it lists."""
        if isinstance(part, list):
            return {name for one in part for name in fields(one)}
        if not isinstance(part, dict):
            return set()
        if "$ref" in part:
            return fields(document["components"]["schemas"][part["$ref"].split("/")[-1]])
        if "properties" in part:
            return {*part["properties"], *fields(part["properties"].get("results"))}
        return fields(list(part.values()))

    for path, methods in document["paths"].items():
        for method, call in methods.items():
            name = f"call {method.upper()} {path}"
            query = {one["name"] for one in call.get("parameters", ()) if one["in"] == "query"}
            yield name
            yield from (f"{name} takes {field}" for field in query | fields(call.get("requestBody")))
            yield from (f"{name} gives {field}" for field in fields(call["responses"]))


def variables():
    source = "".join((ROOT / "twinsift" / name).read_text() for name in (ROOT / "twinsift/settings").glob("*.py"))
    return (
        f"variable {name}" for name in re.findall(r"""["']((?:TWINSIFT|QDRANT|KAFKA|DATABASE|REDIS)_\w+)["']""", source)
    )


def library():
    """The names in the table of docs/library.md, with their members and arguments."""
    for name in re.findall(r"^\| `(dedup_engine[\w.]+)", (ROOT / "docs/library.md").read_text(), re.MULTILINE):
        yield from _described(name, resolve_name(name))


def _described(name, thing):
    yield f"name {name}"
    if inspect.isroutine(thing):
        for place, one in enumerate(inspect.signature(thing).parameters.values(), start=1):
            yield f"name {name} takes {one.name}" + (f" as {place}" if one.kind == one.POSITIONAL_OR_KEYWORD else "")
    elif inspect.isclass(thing):
        members = thing.__members__ if issubclass(thing, Enum) else vars(thing)
        for member in (one for one in members if not one.startswith("_")):
            yield from _described(f"{name}.{member}", getattr(thing, member))
        for field in dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ():
            yield f"name {name}.{field.name}"


def present():
    return {line for part in (commands, pages, calls, variables, library) for line in part()}


def promised():
    return set(SNAPSHOT.read_text().splitlines())


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised() | present())))
