"""Commands for accounts."""

import click
from django.core.exceptions import ValidationError

from catalog import datasets
from catalog.accounts import tokens
from catalog.accounts.models import MOST_TOKEN_DAYS, TOKEN_DAYS, User
from catalog.accounts.passwords import reset_password
from catalog.datasets import access
from catalog.errors import Refusal
from catalog.models import Dataset, Role
from twinsift.cli import options
from twinsift.cli.terminal import say

ROLES = {role.name.lower(): role for role in Role}


@click.command()
@click.argument("name")
def user(name: str) -> None:
    """Add a person, or reset their password, and print the new password."""
    person = User.objects.filter(username=name).first() or User(
        username=name, is_superuser=not User.objects.exists()
    )
    try:
        person.full_clean(exclude=["password"])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    if not person.is_active:
        say(
            f"{name} cannot sign in until an admin makes them active again, on the "
            "People page."
        )
    say(f"The password of {name} is now:")
    click.echo(reset_password(person))


@click.command()
@click.argument("name")
@click.option(
    "--for",
    "use",
    default="Command line",
    help="What the token is for; shown on the account page.",
)
@click.option("--dataset", "only", help="The only dataset that it opens.")
@click.option(
    "--role",
    "highest",
    type=click.Choice(ROLES),
    help="The highest role that it acts in.",
)
@click.option(
    "--days",
    type=click.IntRange(1, MOST_TOKEN_DAYS),
    default=TOKEN_DAYS,
    show_default=True,
    help="Until it expires.",
)
def token(
    name: str, use: str, only: str | None, highest: str | None, days: int
) -> None:
    """Print a new API token for a person."""
    dataset = datasets.find(only).name if only is not None else ""
    click.echo(
        tokens.issue(_named(name), use[:100], dataset, ROLES.get(highest or ""), days)
    )


@click.command()
@options.dataset
@click.argument("name")
@click.argument("role", type=click.Choice([*ROLES, "none"]))
def role(dataset: Dataset, name: str, role: str) -> None:
    """Give a person a role on a dataset, or take it away."""
    access.grant(dataset, _named(name), ROLES.get(role))
    say(f"The role of {name} on {dataset.name} is now: {role}")


def _named(name: str) -> User:
    person = User.objects.filter(username=name).first()
    if person is None:
        raise Refusal(f"Nobody is named “{name}”. To add them: twinsift user {name}")
    return person
