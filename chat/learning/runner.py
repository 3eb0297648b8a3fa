"""Takes jobs from the queue, a step at a time, and records how each ended."""

import logging
import time
import traceback
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from accounts.access import ids_of
from chat import jobs
from chat.learning import consolidation, extraction, insights, judging, situations, summarising
from chat.learning.steps import Step, is_confined
from chat.models import ABANDONED_AFTER, Job, Message, State
from memories.job_locks import JobLocks
from memories.llm.connection import ModelError, ModelNotReady
from memories.local_only import confined
from memories.models import Memory
from memories.search import vectors

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
RETRY_AFTER = timedelta(hours=1)
MODEL_WAIT = timedelta(minutes=1)
LONGEST_YIELD = timedelta(minutes=30)  # on a busy site, somebody is always chatting
CONSIDERED = 20
IN_ORDER = (
    Job.Kind.LEARNING,
    Job.Kind.SUMMARY,
    Job.Kind.CONFLICTS,
    Job.Kind.PROFILE,
    Job.Kind.INSIGHTS,
    Job.Kind.SITUATIONS,
)
CUT_SHORT = gettext_noop("The worker stopped while it was doing this.")
UNEXPECTED = gettext_noop("Something went wrong (%(cause)s). The site's log says where.")


def work(seconds: float) -> bool:
    """Do due jobs for up to about `seconds`.

    Return True if nothing is left that may be done now.
    """
    deadline = time.monotonic() + seconds
    _queue_for_memories()
    with closing(JobLocks()) as locks:
        while any(_try(locks, job_id) for job_id in _due()[:CONSIDERED]):
            if time.monotonic() > deadline:
                return False
    return True


def finish_all(kinds: Sequence[Job.Kind] = IN_ORDER) -> None:
    """Do everything, due or not, and wait for what other workers hold."""
    unfinished: list[str] = []
    for kind in kinds:
        _queue_for_memories()
        _embed_what_is_new()
        waiting = _outstanding().filter(kind=kind).order_by("conversation__created_at", "id")
        with closing(JobLocks()) as locks:
            for job_id in ids_of(waiting):
                with locks.on(job_id, wait=True):
                    _outstanding().filter(pk=job_id).update(attempts=0)
                    while _run(job_id):
                        pass
                if kind == Job.Kind.LEARNING:  # The next chat is read beside what this one taught.
                    _embed_what_is_new()
        unfinished += waiting.exclude(error="").values_list("error", flat=True)
    _embed_what_is_new()
    if unfinished:
        raise ModelError(f"{len(unfinished)} not done. {unfinished[0]}")


def _embed_what_is_new() -> None:
    with suppress(ModelError):  # the job for vectors reports it
        vectors.embed_pending()


def _outstanding() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.DONE)


def _due() -> QuerySet[Job, UUID]:
    now = timezone.now()
    live = Message.objects.filter(state=State.WRITING, heartbeat__gt=now - ABANDONED_AFTER)
    if live.exists():
        due = Q(due_at__lte=now - LONGEST_YIELD) | Q(urgency=Job.Urgency.ASKED_FOR)
    else:
        due = Q(due_at__lte=now) | Q(urgency__gt=Job.Urgency.WHEN_DUE)
    given_up = Q(state=Job.State.FAILED, attempts__gte=MOST_ATTEMPTS)
    waiting = _outstanding().filter(due).exclude(given_up)
    return waiting.order_by("-urgency", "due_at").values_list("pk", flat=True)


def _queue_for_memories() -> None:
    """Queue work for each space with memories that are yet to be judged, or given situations.

    Saving lies below this package, so it leaves a mark on the memory in place of a job.
    """
    _queue(Job.Kind.CONFLICTS, Memory.objects.filter(unjudged=True), Job.Urgency.WHEN_DUE)
    _queue(Job.Kind.SITUATIONS, jobs.awaiting_situations(), Job.Urgency.BACKLOG)


def _queue(kind: Job.Kind, marked: QuerySet[Memory], urgency: Job.Urgency) -> None:
    due_at = timezone.now()
    for space_id in marked.values_list("space", flat=True).distinct():
        job = Job(space_id=space_id, kind=kind, due_at=due_at, urgency=urgency)
        Job.objects.bulk_create([job], ignore_conflicts=True)
        done = Job.objects.filter(space=space_id, kind=kind, state=Job.State.DONE)
        done.update(state=Job.State.WAITING, due_at=due_at, found=0, urgency=urgency)


def _try(locks: JobLocks, job_id: UUID) -> bool:
    with locks.on(job_id, wait=False) as is_ours:
        if is_ours and _due().filter(pk=job_id).exists():
            _run(job_id)
            return True
    return False


def _run(job_id: UUID) -> bool:
    """Run one step of a job, and return whether there is another."""
    row = _outstanding().filter(pk=job_id)
    if row.filter(attempts__gte=MOST_ATTEMPTS).update(state=Job.State.FAILED, error=CUT_SHORT):
        return False
    row.update(state=Job.State.RUNNING, attempts=F("attempts") + 1)
    job = row.select_related("space__owner", "space__project", "conversation").first()
    if job is None:
        return False
    # A new message sets it waiting again, and that must stand whatever becomes of this step.
    running = row.filter(state=Job.State.RUNNING)
    now = timezone.now()
    calm = {"urgency": Job.Urgency.WHEN_DUE}
    try:
        with confined(is_confined(job)):
            step = _step(job)
    except ModelNotReady as error:
        row.update(
            state=Job.State.WAITING, error=error, attempts=0, due_at=now + MODEL_WAIT, **calm
        )
        return False
    except Exception as error:  # noqa: BLE001 (it is recorded, and the other jobs go on)
        row.update(**calm)
        running.update(
            state=Job.State.FAILED, error=_reason(error), due_at=now + RETRY_AFTER, finished_at=now
        )
        return False
    row.update(found=F("found") + step.found, attempts=0, error="")
    if step.more:
        running.update(state=Job.State.WAITING, due_at=min(job.due_at, now) if job.urgency else now)
        return True
    running.update(state=Job.State.DONE, finished_at=timezone.now(), is_quick=False, **calm)
    return row.exists()


def _step(job: Job) -> Step:
    if job.conversation is None:
        if job.kind == Job.Kind.INSIGHTS:
            return insights.step(job)
        if job.kind == Job.Kind.PROFILE:
            return consolidation.step(job)
        if job.kind == Job.Kind.SITUATIONS:
            return situations.step(job)
        return judging.step(job)
    of_a_chat = extraction.step if job.kind == Job.Kind.LEARNING else summarising.step
    return of_a_chat(job, job.conversation)


def _reason(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    # Without the exception's own message, which may quote the text that it choked on.
    where = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A job failed with %s:\n%s", type(error).__name__, where)
    return UNEXPECTED % {"cause": type(error).__name__}
