"""What the manual shows of the product, a line for each subject and its words.

To add what is new: python -m tests.promises.surface
"""

import inspect
import os
import re
from pathlib import Path
from pkgutil import resolve_name

import click
import django

SNAPSHOT = Path(__file__).with_name("surface.txt")
ROOT = Path(__file__).parents[2]
DATASET = "/api/v1/datasets/{name}/"
# These are for contributors, and name code that may change.
NOT_FOR_USERS = ("architecture.md", "contributing.md", "benchmarks.md")


def manual(root=ROOT):
    """Its code: blocks, and spans between backticks."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    text = "\n".join(p.read_text() for p in pages if p.name not in NOT_FOR_USERS)
    return "\n".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))


def commands(command=None, name="twinsift"):
    from twinsift.cli.commands import cli

    command, words = command or cli, set()
    for one in command.params:
        if isinstance(one, click.Option):
            words |= {*one.opts, *one.secondary_opts}
        words |= set(getattr(one.type, "choices", ()))
    yield f"command {name}", words
    for word, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(child, f"{name} {word}")


def calls():
    from drf_spectacular.generators import SchemaGenerator

    document = SchemaGenerator().get_schema(public=True)

    def fields(part):
        """The names of a query, at the top of a body, or of the items that it lists."""
        if isinstance(part, list):
            return {name for one in part for name in fields(one)}
        if not isinstance(part, dict):
            return set()
        if part.get("in") == "query":
            return {part["name"]}
        if "$ref" in part:
            return fields(
                document["components"]["schemas"][part["$ref"].split("/")[-1]]
            )
        if "properties" in part:
            return {*part["properties"], *fields(part["properties"].get("results"))}
        return fields(list(part.values()))

    for path, methods in document["paths"].items():
        route = re.sub(r"{\w+}", "ID", path.removeprefix(DATASET))
        yield (
            f"call {route or '(dataset)'}",
            {*map(str.upper, methods), *fields(methods)},
        )


def settings():
    from twinsift.operations.metrics import METRICS
    from twinsift.operations.views import urlpatterns

    source = "".join(path.read_text() for path in ROOT.glob("twinsift/settings/*.py"))
    names = r'"((?:TWINSIFT|QDRANT|KAFKA|DATABASE|REDIS)_\w+)"'
    yield "variables", set(re.findall(names, source))
    yield "metrics", set(METRICS)
    yield "routes", {f"/{one.pattern}" for one in urlpatterns}


def members(name):
    """The arguments, fields and methods of a library name. Raises if it is gone."""
    thing = resolve_name(name)
    found = {*vars(thing), *getattr(thing, "__annotations__", ())}
    if inspect.isfunction(thing):
        found = set(inspect.signature(thing).parameters)
    return {one for one in found if not one.startswith("_")}


def present():
    return {**dict(commands()), **dict(calls()), **dict(settings())}


def shown(code):
    """What is present, as far as this manual names it."""
    words = set(re.findall(r"--?[a-z][\w-]*|\w+(?:-\w+)*|/\w+/", code))
    routes = set(re.findall(r"[a-z][\w/-]*/", code))
    found = {}
    for subject, its in present().items():
        kind, _space, name = subject.partition(" ")
        if kind != "call":
            found[subject] = its & words
        elif name == "(dataset)" or name.removesuffix("ID/") in routes:
            found[subject] = {one for one in its if one in words or one.isupper()}
    dotted = code.replace(" import ", ".")
    for name in re.findall(r"\b(?:dedup_engine|catalog)(?:\.\w+)+", dotted):
        found[f"name {name}"] = members(name) & words
    return found


def promised():
    lines = (line.partition(":") for line in SNAPSHOT.read_text().splitlines())
    return {subject: set(words.split()) for subject, _colon, words in lines}


def missing(wanted, found):
    return sorted(
        f"{subject}: {' '.join(sorted(words - found.get(subject, set())))}"
        for subject, words in wanted.items()
        if subject not in found or words - found[subject]
    )


def add(code):
    kept = promised()
    for subject, words in shown(code).items():
        kept[subject] = kept.get(subject, set()) | words
    lines = (" ".join([f"{one}:", *sorted(kept[one])]) for one in sorted(kept))
    SNAPSHOT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    add(manual())
