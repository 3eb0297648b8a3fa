"""The job that finishes clearing, deleting and forgetting, once that has taken effect.

Its steps find what is left in the database, so it goes on after any interruption.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

from django.db import transaction
from django.db.models import F, QuerySet

from accounts.access import Actor, require_site_admin, require_whole_account
from accounts.common import locks
from accounts.models import User
from chat import jobs
from chat.models import Erasure, FilePassage, Message
from chat.privacy.erasing import purging, sweeps
from memories.llm.connection import ModelError
from memories.models import Memory, Space

SECONDS = 10  # that a request spends on the job
SMALL = 600  # messages, memories and passages of files
ROWS_FOR_A_FACT = 100  # Searching for a fact takes about as long as deleting this many rows.


def running(actor: Actor) -> QuerySet[Erasure]:
    require_whole_account(actor)
    return Erasure.objects.filter(owner=actor.user).order_by("created_at")


def of_accounts(actor: Actor) -> QuerySet[Erasure]:
    require_site_admin(actor)
    return Erasure.objects.filter(kind=Erasure.Kind.ACCOUNT).order_by("created_at")


def start(erasure: Erasure) -> None:
    """Work on an erasure for a moment, and leave the rest to a worker. Hold no lock meanwhile."""
    deadline = time.monotonic() + SECONDS
    if _is_small(erasure):
        with suppress(locks.Busy, ModelError), locks.patience(locks.WORKER_PATIENCE):
            for _ in steps(erasure):
                if time.monotonic() > deadline:
                    break
    if Erasure.objects.filter(pk=erasure.pk).exists():
        transaction.on_commit(jobs.wake_for_bulk_work)


def _is_small(erasure: Erasure) -> bool:
    """Tell whether it has few rows to delete."""
    tables = Message.objects, Memory.objects, FilePassage.objects
    own = (rows.filter(space__in=erasure.space_ids).order_by() for rows in tables)
    return sum(rows[: SMALL + 1].count() for rows in own) <= SMALL


def steps(erasure: Erasure) -> Iterator[None]:
    row = Erasure.objects.filter(pk=erasure.pk)
    left = purging.count(erasure.space_ids) + ROWS_FOR_A_FACT * erasure.facts.count()
    row.update(total=F("done") + left)
    if erasure.kind == Erasure.Kind.FORGETTING:
        for is_done in sweeps.steps(erasure):
            if is_done:
                row.update(done=F("done") + ROWS_FOR_A_FACT)
            yield
    while space := Space.with_erased.filter(pk__in=erasure.space_ids).first():
        row.update(done=F("done") + purging.step(space))
        yield
    with transaction.atomic():
        locks.lock_user(erasure.owner_id)
        _end(erasure)


def _end(erasure: Erasure) -> None:
    row = Erasure.objects.filter(pk=erasure.pk)
    others = Erasure.objects.filter(owner=erasure.owner_id).exclude(pk=erasure.pk)
    if erasure.kind != Erasure.Kind.ACCOUNT:
        if row.exists():
            erasure.facts.all().delete()
            sweeps.end(erasure)
            row.delete()
    elif not others.exists():  # A project that they deleted may hold other people's chats.
        User.with_erased.filter(pk=erasure.owner_id).delete()
