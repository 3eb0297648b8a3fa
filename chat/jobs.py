"""The queue of learning work, as chats fill it and users see it. `learning.runner` empties it."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, one
from accounts.common import queue
from accounts.common.queue import Work
from chat.access import locked_conversation
from chat.models import Conversation, Job, Message
from memories.access import get_space, in_reach, lock_writes, requires_lock
from memories.models import (
    AWAITS_A_SUBJECT,
    AWAITS_SITUATIONS,
    Memory,
    MemoryQuerySet,
    Space,
    Status,
    Subject,
)
from memories.switches import switches_for

INTERVAL = 20  # messages, in a chat that does not go idle
INSIGHTS_EVERY = timedelta(days=7)
FIRST_INSIGHTS = timedelta(days=1)
PROFILE_EVERY = timedelta(days=1)
# Fewer memories than this are all given anyway, so no model is started or paid to index them.
WORTH_SITUATIONS = 20
OF_A_CHAT = (Job.Kind.LEARNING, Job.Kind.SUMMARY)


def idle_time() -> timedelta:
    return timedelta(seconds=settings.LEARN_AFTER_SECONDS)


@requires_lock
def note_messages(conversation: Conversation, messages: Sequence[Message]) -> None:
    """Restart the idle time after which the chat is learned from and summarised."""
    if conversation.temporary:
        return
    due_at = timezone.now() + idle_time()
    Job.objects.bulk_create(
        [
            Job(space_id=conversation.space_id, conversation=conversation, kind=kind, due_at=due_at)
            for kind in OF_A_CHAT
        ],
        update_conflicts=True,
        update_fields=["state", "due_at", "attempts", "error", "found", "is_quick"],
        unique_fields=["space", "conversation", "kind"],
    )
    # A chat that is recorded whole is not a long one in progress.
    if len(messages) <= 2 and any(message.position % INTERVAL == 0 for message in messages):
        conversation.jobs.filter(urgency=Job.Urgency.WHEN_DUE).update(urgency=Job.Urgency.SOON)


@requires_lock
def rewind(conversation: Conversation, position: int) -> None:
    """Have the chat learned from again, from the message at `position` on."""
    conversation.jobs.filter(through__gte=position).update(through=position - 1)
    note_messages(conversation, [])


def note_activity(space_id: int) -> None:
    """Have the space's insights made again, a week after they last were."""
    _repeat(space_id, Job.Kind.INSIGHTS, FIRST_INSIGHTS, INSIGHTS_EVERY)


def note_change(space_id: int) -> None:
    """Have the space's portrait written again, a day after it last was."""
    _repeat(space_id, Job.Kind.PROFILE, idle_time(), PROFILE_EVERY)


def _repeat(space_id: int, kind: Job.Kind, first: timedelta, every: timedelta) -> None:
    job, is_new = Job.objects.get_or_create(
        space_id=space_id, kind=kind, defaults={"due_at": timezone.now() + first}
    )
    if not is_new and job.finished_at and job.state == Job.State.DONE:
        job.state = Job.State.WAITING
        job.due_at = job.finished_at + every
        job.found = 0
        job.save(update_fields=["state", "due_at", "found"])


def note_reply(reply: Message) -> None:
    """Start what waited for a reply to end: a new chat's title, and the look at a new memory."""
    if reply.position == 2 and reply.content:
        hasten(reply.conversation.jobs.filter(kind=Job.Kind.SUMMARY))
    elif Memory.objects.filter(space=reply.space_id, unjudged=True).exists():
        transaction.on_commit(wake)


def hasten(jobs: QuerySet[Job], urgency: Job.Urgency = Job.Urgency.SOON) -> None:
    changes = {"state": Job.State.WAITING, "attempts": 0, "error": "", "found": 0}
    if jobs.update(urgency=urgency, due_at=timezone.now(), **changes):
        transaction.on_commit(wake)


def wake() -> None:
    queue.wake(Work.LEARNING)


def wake_for_bulk_work() -> None:
    queue.wake(Work.BULK)


@transaction.atomic
def learn_now(actor: Actor, conversation_id: UUID) -> Job:
    """Read the whole chat again. What it has already taught is not learned twice."""
    conversation = locked_conversation(actor, conversation_id)
    switches = switches_for(conversation.space)
    if conversation.temporary:
        raise ConflictError(_("Nothing is learned from a temporary chat."))
    if not switches.use_saved_memories:
        raise ConflictError(_("“Reference saved memories” is off. Switch it on in Settings first."))
    if not switches.learns:
        raise ConflictError(_("Learning is off. Switch it on in Settings first."))
    note_messages(conversation, [])
    conversation.messages.filter(learnable=False).update(learnable=True)
    conversation.jobs.update(through=0)
    hasten(conversation.jobs.all(), Job.Urgency.ASKED_FOR)
    return conversation.jobs.get(kind=Job.Kind.LEARNING)


@transaction.atomic
def find_insights_now(actor: Actor, project_id: UUID | None) -> Job:
    space = get_space(actor, project_id)
    if not switches_for(space).reference_chat_history:
        raise ConflictError(_("“Reference chat history” is off. Switch it on in Settings first."))
    lock_writes(actor)
    note_activity(space.pk)
    jobs = Job.objects.filter(space=space, kind=Job.Kind.INSIGHTS)
    hasten(jobs, Job.Urgency.ASKED_FOR)
    return jobs.get()


@transaction.atomic
def portray_now(actor: Actor, project_id: UUID | None) -> Job:
    space = get_space(actor, project_id)
    lock_writes(actor)
    space.subjects.update(is_stale=True)
    note_change(space.pk)
    jobs = Job.objects.filter(space=space, kind=Job.Kind.PROFILE)
    hasten(jobs, Job.Urgency.ASKED_FOR)
    return jobs.get()


def any_work() -> bool:
    unfinished = Job.objects.exclude(state=Job.State.DONE)
    unjudged = Memory.objects.filter(unjudged=True)
    marked = (unfinished, unjudged, awaiting_situations(), awaiting_a_portrait())
    return any(rows.exists() for rows in marked)


def awaiting_a_portrait() -> QuerySet[Space, int]:
    """List the spaces whose subjects have changed, and that have no job waiting for that."""
    stale = Subject.objects.filter(is_stale=True).values("space")
    unfiled = Memory.objects.filter(AWAITS_A_SUBJECT).values("space")
    queued = Job.objects.filter(kind=Job.Kind.PROFILE).exclude(state=Job.State.DONE)
    changed = Space.objects.filter(pk__in=stale.union(unfiled))
    return changed.exclude(pk__in=queued.values("space")).values_list("pk", flat=True)


def awaiting_situations() -> MemoryQuerySet:
    """Return the memories that have no situations yet, in the spaces that are large enough."""
    waiting = Memory.objects.filter(AWAITS_SITUATIONS)
    active = Memory.objects.filter(space__in=waiting.values("space"), status=Status.ACTIVE)
    sizes = active.values("space").annotate(size=Count("pk"))
    return waiting.filter(space__in=sizes.filter(size__gte=WORTH_SITUATIONS).values("space"))


def own_jobs(actor: Actor) -> QuerySet[Job]:
    jobs = Job.objects.filter(in_reach(actor))
    return jobs.select_related("conversation", "space__project")


def get_job(actor: Actor, job_id: UUID) -> Job:
    return one(own_jobs(actor), job_id)


@transaction.atomic
def retry(actor: Actor, job_id: UUID | None = None) -> None:
    """Run one job again now, or with no id all that failed."""
    lock_writes(actor)
    jobs = own_jobs(actor)
    if job_id:
        hasten(jobs.filter(pk=get_job(actor, job_id).pk), Job.Urgency.ASKED_FOR)
    else:
        hasten(jobs.filter(state=Job.State.FAILED))
