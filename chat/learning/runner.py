"""Takes jobs from the queue, a step at a time, and records how each ended."""

import logging
import time
import traceback
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from accounts.access import ids_of, lost_to_a_deletion
from accounts.common.job_locks import JobLocks
from accounts.common.locks import WORKER_PATIENCE, is_busy, patience
from accounts.common.phrases import Phrase
from chat import jobs
from chat.learning import extraction, insights, judging, portraits, situations, summarising
from chat.learning.steps import Step, is_confined
from chat.models import ABANDONED_AFTER, Job, Message, PendingFact, State
from memories.audience import confined
from memories.llm.connection import ModelError, ModelNotReady
from memories.models import Memory
from memories.search import vectors

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
RETRY_AFTER = timedelta(hours=1)
MODEL_WAIT = timedelta(minutes=1)
USER_WAIT = timedelta(seconds=10)  # for a user whose writes are locked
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
CUT_SHORT = Phrase("job.interrupted", "The worker stopped while it was doing this.")
UNEXPECTED = Phrase("job.fault", "Something went wrong (%(cause)s). The site's log says where.")


def work(seconds: float) -> bool:
    """Do due jobs for up to about `seconds`.

    Return True if nothing is left that may be done now.
    """
    deadline = time.monotonic() + seconds
    _queue_for_memories()
    with closing(JobLocks()) as locks, patience(WORKER_PATIENCE):
        has_worked = True
        while has_worked:
            has_worked = False
            for owner_id in _users_in_turn():
                own = _due().filter(space__owner=owner_id)[:CONSIDERED]
                has_worked |= any(_try(locks, job_id) for job_id in own)
                if has_worked and time.monotonic() > deadline:
                    return False
    return True


def _users_in_turn() -> list[UUID]:
    """List the users who have due jobs, starting with whoever was served longest ago."""
    owners = _due().order_by().values("space__owner")
    own = Job.objects.filter(space__owner__in=owners).values_list("space__owner")
    served = own.annotate(last=Max("served_at")).order_by(F("last").asc(nulls_first=True))
    return [owner_id for owner_id, _ in served]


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
    rows = Job.objects.filter(space__is_erased=False).exclude(state=Job.State.DONE)
    return rows.exclude(space__owner__in=PendingFact.objects.values("erasure__owner"))


def _due() -> QuerySet[Job, UUID]:
    now = timezone.now()
    live = Message.objects.filter(state=State.WRITING, heartbeat__gt=now - ABANDONED_AFTER)
    if live.exists():
        due = Q(due_at__lte=now - LONGEST_YIELD) | Q(urgency=Job.Urgency.ASKED_FOR)
    else:
        due = Q(due_at__lte=now) | Q(urgency__gt=Job.Urgency.WHEN_DUE)
    given_up = Q(state=Job.State.FAILED, attempts__gte=MOST_ATTEMPTS)
    waiting = _outstanding().filter(due).exclude(given_up)
    # By kind, a chat's learning comes before its summary, which it often writes too.
    return waiting.order_by("-urgency", "due_at", "kind").values_list("pk", flat=True)


def _queue_for_memories() -> None:
    """Queue work for each space with memories that are yet to be judged, indexed or portrayed.

    Saving lies below this package, so it leaves a mark on the memory in place of a job.
    """
    _queue(Job.Kind.CONFLICTS, Memory.objects.filter(unjudged=True), Job.Urgency.WHEN_DUE)
    _queue(Job.Kind.SITUATIONS, jobs.awaiting_situations(), Job.Urgency.BACKLOG)
    for space_id in jobs.awaiting_a_portrait():
        with suppress(IntegrityError):  # The space was deleted meanwhile.
            jobs.note_change(space_id)


def _queue(kind: Job.Kind, marked: QuerySet[Memory], urgency: Job.Urgency) -> None:
    due_at = timezone.now()
    spaces = marked.filter(space__is_erased=False).values_list("space", flat=True)
    for space_id in spaces.distinct():
        job = Job(space_id=space_id, kind=kind, due_at=due_at, urgency=urgency)
        with suppress(IntegrityError):  # The space was deleted meanwhile.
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
    row.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, served_at=timezone.now())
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
            state=Job.State.WAITING, error=str(error), attempts=0, due_at=now + MODEL_WAIT, **calm
        )
        return False
    except Exception as error:  # noqa: BLE001 (it is recorded, and the other jobs go on)
        if is_busy(error) or lost_to_a_deletion(error):
            running.update(state=Job.State.WAITING, attempts=0, due_at=now + USER_WAIT, **calm)
            return False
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
            return portraits.step(job)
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
