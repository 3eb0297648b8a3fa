"""What each `memoryhub` command does."""

import getpass
import os
import secrets
import sys
import time
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import execute_from_command_line
from django.db import transaction
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from accounts.access import Actor
from accounts.keys import keys
from accounts.models import User
from accounts.teams import projects
from accounts.users import users
from chat.models import Import
from chat.transfer.formats import left_out
from chat.transfer.importer import imports, runner
from memoryhub import environment, schedules
from memoryhub.demo import fill
from memoryhub.runtime.database import backups, key_fingerprint, startup
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.processes import site


def serve(host: str, port: int, only: str | None = None) -> None:
    site.serve(host, port, only)


def create_user(email: str, password: str | None) -> None:
    if password is None and not sys.stdin.isatty():
        raise ValidationError("Give the account a password with --password.")
    password = getpass.getpass() if password is None else password
    with startup.migrated():
        user = users.create_user(email, password)
    print(f"Created {user.email}{', the admin of this site' if user.is_site_admin else ''}.")


def _actor(email: str) -> Actor:
    if user := User.objects.filter(email__iexact=email.strip()).first():
        return Actor(user)
    raise ValidationError(f"There is no account for {email}. Make one with create-user.")


def create_key(email: str) -> None:
    with startup.migrated():
        _, secret = keys.create_key(_actor(email), "Made on the command line")
    print(secret)


def import_(email: str, file: Path, project: str | None, user_id: str) -> None:
    if not (file.is_file() and os.access(file, os.R_OK)):
        raise ValidationError(f"{file} is no file that can be read.")
    with startup.migrated(), file.open("rb") as content:
        actor = _actor(email)
        job = imports.create(actor, file.name, projects.named(actor, project), user_id=user_id)
        with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", disable=None) as bar:
            runner.read_here(job, content, lambda: bar.update(job.percent - bar.n))
    passed_over = [f"Left out. {line}" for line in left_out.in_words(job.left_out)]
    for line in [*job.warnings, *passed_over, *job.errors]:
        print(line)
    print(f"{job.imported:,} imported, {job.skipped:,} skipped, {job.failed:,} failed.")
    if job.status != Import.Status.DONE:
        sys.exit(1)


def run_jobs() -> None:
    with startup.migrated(), site.embedder_at_hand():
        began = time.time() - 1  # A file's time may be a little behind the clock's.
        failures = schedules.run_all()
        # It is gigabytes large, so it is started only once the work has turned out to need it.
        if site.chat_model_was_missed(began):
            with site.chat_model_at_hand():
                failures = schedules.run_all()
    for task in schedules.TASKS:
        if task.name in failures:
            print(f"{task.name}: FAILED. {failures[task.name]}")
        else:
            print(f"{task.name}: done")


def backup(file: Path) -> None:
    with startup.migrated():
        if not (accounts := User.objects.count()):  # it must not take a good backup's place
            raise StartupError(
                f"The site in {settings.DATA_DIR} has no accounts, so nothing was written. "
                "Run this as the account, and with the variables, that `serve` has."
            )
        is_generated = not (environment.text("SECRET_KEY") or key_fingerprint.differs())
        backups.write(file, settings.SECRET_KEY if is_generated else None)
    print(f"Wrote {_count(accounts)} to {file}. Keep it private.")
    if not is_generated:
        print("It does not hold the site's MEMORYHUB_SECRET_KEY. Keep that too.")


def _count(accounts: int) -> str:
    return f"{accounts:,} account{pluralize(accounts)}"


def restore(file: Path, journal: Path | None, keep_keys: bool) -> None:
    with site.only_serve(), startup.running():
        news = backups.restore(file, journal, keep_keys=keep_keys)
        print(f"Restored {_count(User.objects.count())}.", *filter(None, news), sep="\n")


def doctor() -> None:
    from memoryhub.doctor import examine  # It loads the models' clients, which takes seconds.

    verdicts = []
    for finding in examine():
        print(finding, flush=True)
        verdicts.append(finding.verdict)
    sys.exit("FAULT" in verdicts)


def demo(email: str) -> None:
    password = secrets.token_urlsafe(9)
    with startup.migrated(), transaction.atomic():
        is_new = not User.objects.filter(email__iexact=email.strip()).exists()
        actor = Actor(users.create_user(email, password)) if is_new else _actor(email)
        fill(actor)
    admin = " It is this site's admin." if is_new and actor.user.is_site_admin else ""
    print(f"Filled {actor.user.email} with invented data.{admin}")
    print(
        f"Start `memoryhub serve`, and sign in with "
        f"{f'the password {password}' if is_new else 'its password'}"
    )


def manage(arguments: list[str]) -> None:
    with startup.running():
        execute_from_command_line(["manage.py", *arguments])
