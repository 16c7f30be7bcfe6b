"""Commands for accounts."""

import click
from django.core.exceptions import ValidationError

from accounts import tokens
from accounts.models import User
from accounts.passwords import reset_password
from catalog.errors import Refusal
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
    say(f"The password of {name} is now:")
    click.echo(reset_password(person))


@click.command()
@click.argument("name")
@click.option("--for", "use", default="Command line", help="What the token is for; shown on the account page.")
def token(name: str, use: str) -> None:
    """Print a new API token for a person."""
    person = User.objects.filter(username=name).first()
    if person is None:
        raise Refusal(f"Nobody is named “{name}”. To add them: twinsift user {name}")
    click.echo(tokens.issue(person, use[:100]))
