"""What the kinds of job share. Each works in steps, with models called before the lock is taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from accounts.access import Actor
from chat.models import Job
from memories.access import lock_writes
from memories.switches import Switches, switches_for


@dataclass(frozen=True)
class Step:
    found: int = 0
    more: bool = False


@contextmanager
def locked(job: Job, switches: Switches) -> Iterator[bool]:
    """Yields whether the job still stands, under the same switches as when the step began."""
    with transaction.atomic():
        lock_writes(Actor(job.space.owner))
        yield Job.objects.filter(pk=job.pk).exists() and switches_for(job.space) == switches
