"""The background jobs. Each is idempotent, and finds its own work in the database."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Min
from django.utils import timezone
from django_q.models import Schedule, Task

from accounts.common import queue
from accounts.keys import grants
from chat import tasks as chat_tasks
from chat.learning import dropped
from memories import tasks
from memories.llm.connection import ModelError
from memories.search import vectors
from memories.store import lifecycle

logger = logging.getLogger(__name__)

FAILURES_KEPT = timedelta(days=7)


@dataclass(frozen=True)
class ScheduledTask:
    name: str
    minutes: int
    task: Callable[[], object]
    to_the_end: Callable[[], object] | None = None  # for a task that works in slices

    @property
    def path(self) -> str:
        return f"{self.task.__module__}.{self.task.__name__}"


def tidy() -> None:
    call_command("clearsessions")
    dropped.erase_old()
    grants.end_the_unclaimed()
    Task.objects.filter(stopped__lt=timezone.now() - FAILURES_KEPT).delete()


def _embed_everything() -> None:
    if settings.EMBEDDER:
        vectors.embed_pending()


def _expire_everything() -> None:
    while not lifecycle.expire_overdue():
        pass


TASKS = [
    ScheduledTask("abandoned replies", 1, chat_tasks.fail_abandoned),
    ScheduledTask("temporary chats", 10, chat_tasks.erase_temporary_chats),
    ScheduledTask("erasures", 1, chat_tasks.do_bulk_work, chat_tasks.finish_erasures),
    ScheduledTask("reminders", 1, chat_tasks.fire_reminders),
    ScheduledTask("imports", 1, chat_tasks.do_bulk_work, chat_tasks.finish_imports),
    ScheduledTask("files", 1, chat_tasks.do_bulk_work, chat_tasks.read_every_file),
    ScheduledTask("vectors", 1, tasks.embed, _embed_everything),
    ScheduledTask("prompts", 1, chat_tasks.learn, chat_tasks.run_every_prompt),
    ScheduledTask("learning", 1, chat_tasks.learn, chat_tasks.learn_everything),
    ScheduledTask("rules", 1, tasks.compare_rules, tasks.compare_every_rule),
    ScheduledTask("expiry", 10, tasks.expire, _expire_everything),
    ScheduledTask("tidying", 24 * 60, tidy),
]


@transaction.atomic
def install() -> None:
    with connection.cursor() as cursor:  # two machines may start at once
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('memoryhub.schedules'))")
    for scheduled in TASKS:
        plan = {
            "func": scheduled.path,
            "schedule_type": Schedule.MINUTES,
            "minutes": scheduled.minutes,
        }
        if scheduled.task is chat_tasks.do_bulk_work:
            plan["kwargs"] = repr({"q_options": {"timeout": queue.NO_TIMEOUT}})
        Schedule.objects.update_or_create(name=scheduled.name, defaults=plan)


def overdue_by() -> timedelta | None:
    """Return how long the schedules have waited for a worker, or None if none was ever started."""
    due = Schedule.objects.aggregate(first=Min("next_run"))["first"]
    return due and max(timezone.now() - due, timedelta())


def run_all() -> dict[str, str]:
    """Do every scheduled task now. Return the failures, each with its reason."""
    failures = {}
    for scheduled in TASKS:
        started = timezone.now()
        try:
            (scheduled.to_the_end or scheduled.task)()
        except Exception as error:  # one job's fault must not keep the rest from running
            if not isinstance(error, ModelError):
                logger.exception("The job %r failed", scheduled.name)
            if isinstance(error, ModelError):
                failures[scheduled.name] = str(error)
            else:
                failures[scheduled.name] = type(error).__name__
            Task.objects.create(
                id=uuid.uuid4().hex,
                name=scheduled.name,
                func=scheduled.path,
                result=failures[scheduled.name],
                started=started,
                stopped=timezone.now(),
                success=False,
            )
    return failures
