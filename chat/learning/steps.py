"""What the kinds of job share. Each works in steps, with models called before the lock is taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from accounts.access import Actor
from chat.learning.capable_model.learner import CapableModel
from chat.learning.learner import Learner
from chat.learning.no_model.learner import NoModel
from chat.learning.small_model.learner import SmallModel
from chat.models import Conversation, Job
from memories.access import lock_writes
from memories.connections.selection import BackgroundModel
from memories.switches import Switches, switches_for


@dataclass(frozen=True)
class Step:
    found: int = 0
    more: bool = False


def is_confined(job: Job) -> bool:
    """Tell whether the job reads anything that is for local models only."""
    if job.space.local_only or (job.conversation and job.conversation.local_only):
        return True
    withheld = Conversation.objects.filter(space=job.space, local_only=True)
    return job.kind == Job.Kind.INSIGHTS and withheld.exists()


def learner_for(job: Job) -> Learner:
    if job.is_quick:
        return NoModel()
    name = job.conversation.model if job.conversation else ""
    model = BackgroundModel.of(job.space, name, local_only=is_confined(job))
    if model is None:
        return NoModel()
    return SmallModel(model) if model.connection.is_builtin else CapableModel(model)


@contextmanager
def locked(job: Job, switches: Switches) -> Iterator[bool]:
    """Take the owner's lock, and yield whether the job and its switches are unchanged."""
    with transaction.atomic():
        lock_writes(Actor(job.space.user))
        yield (
            Job.objects.filter(pk=job.pk, space=job.space_id, space__is_erased=False).exists()
            and switches_for(job.space) == switches
        )
