"""What each `memoryhub` command does."""

import getpass
import sys

from django.core.exceptions import ValidationError
from django.core.management import execute_from_command_line

from accounts import keys, users
from accounts.access import Actor
from accounts.models import User
from memoryhub import schedules
from memoryhub.runtime import database, site


def serve(host: str, port: int) -> None:
    site.serve(host, port)


def create_user(email: str, password: str | None) -> None:
    if password is None and not sys.stdin.isatty():
        raise ValidationError("Give the account a password with --password.")
    password = getpass.getpass() if password is None else password
    with database.migrated():
        user = users.create_user(email, password)
    print(f"Created {user.email}{', the admin of this site' if user.is_site_admin else ''}.")


def create_key(email: str) -> None:
    with database.migrated():
        user = User.objects.filter(email__iexact=email.strip()).first()
        if user is None:
            raise ValidationError(f"There is no account for {email}. Make one with create-user.")
        _, secret = keys.create_key(Actor(user), "Made on the command line")
    print(secret)


def run_jobs() -> None:
    with database.migrated(), site.embedder_at_hand():
        failures = schedules.run_all()
    for job in schedules.JOBS:
        print(f"{job.name}: {f'FAILED. {failures[job.name]}' if job.name in failures else 'done'}")


def manage(arguments: list[str]) -> None:
    with database.running():
        execute_from_command_line(["manage.py", *arguments])
