"""Commands for accounts."""

import click
from django.core.exceptions import ValidationError

from accounts import tokens
from accounts.models import User
from accounts.passwords import reset_password
from catalog import access
from catalog.errors import Refusal
from catalog.models import Dataset, Role
from twinsift.cli import options
from twinsift.cli.terminal import say


@click.command()
@click.argument("name")
def user(name: str) -> None:
    """Add a person, or reset their password, and print the new password."""
    person = User.objects.filter(username=name).first() or User(username=name, is_superuser=not User.objects.exists())
    try:
        person.full_clean(exclude=["password"])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    if not person.is_active:
        say(f"{name} cannot sign in until an admin makes them active again, on the People page.")
    say(f"The password of {name} is now:")
    click.echo(reset_password(person))


@click.command()
@click.argument("name")
@click.option("--for", "use", default="Command line", help="What the token is for; shown on the account page.")
def token(name: str, use: str) -> None:
    """Print a new API token for a person."""
    click.echo(tokens.issue(_named(name), use[:100]))


@click.command()
@options.dataset
@click.argument("name")
@click.argument("role", type=click.Choice([*(role.name.lower() for role in Role), "none"]))
def role(dataset: Dataset, name: str, role: str) -> None:
    """Give a person a role on a dataset, or take it away."""
    access.grant(dataset, _named(name), None if role == "none" else Role[role.upper()])
    say(f"The role of {name} on {dataset.name} is now: {role}")


def _named(name: str) -> User:
    person = User.objects.filter(username=name).first()
    if person is None:
        raise Refusal(f"Nobody is named “{name}”. To add them: twinsift user {name}")
    return person
