"""Does erasures, files and imports a step at a time, taking their users in turn.

Work that is under way stays open between its turns, so a file is parsed once however long it takes.
"""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db import InterfaceError, OperationalError

from accounts.common import locks
from accounts.common.job_locks import JobLocks
from chat.documents.sandbox import POLL, WAITING
from chat.files import reading
from chat.models import Erasure
from chat.privacy.erasing import erasures
from chat.transfer.importer import runner as importer
from memories.llm.connection import ModelError

logger = logging.getLogger(__name__)

# These are in seconds.
TURN = 0.1
PAUSE = 2  # before work that has ended, or could not go on, is looked at again
PAUSE_AFTER_A_FAULT = 60


@dataclass(frozen=True)
class Work:
    id: UUID
    owner_id: UUID | None  # A team's file has none.
    steps: Callable[[], Iterator[object]]


def waiting_erasures() -> list[Work]:
    rows = Erasure.objects.select_related("owner").order_by("created_at")
    return [Work(one.pk, one.owner_id, partial(erasures.steps, one)) for one in rows]


def waiting_files() -> list[Work]:
    rows = reading.waiting().values_list("pk", "space__owner")
    return [Work(pk, owner_id, partial(reading.steps, pk)) for pk, owner_id in rows]


def waiting_imports() -> list[Work]:
    rows = importer.waiting().values_list("pk", "space__owner")
    return [Work(pk, owner_id, partial(importer.steps, pk)) for pk, owner_id in rows]


# A user's erasure goes before their import, which must not bring back what is being forgotten.
KINDS = (waiting_erasures, waiting_files, waiting_imports)


def finish(waiting: Sequence[Work]) -> None:
    """Do all of this work now, and wait for what other workers hold."""
    failures = []
    with closing(JobLocks()) as job_locks:
        for work in waiting:
            try:
                with job_locks.on(work.id, wait=True):
                    for step in work.steps():
                        time.sleep(POLL * (step == WAITING))
            except ModelError as error:  # The other work needs no model.
                failures.append(error)
    if failures:
        raise failures[0]


class Rota:
    """Gives each user who has work a turn, round after round."""

    def __init__(self, job_locks: JobLocks) -> None:
        self._job_locks = job_locks
        self._under_way: dict[UUID, Generator[object, None, None]] = {}
        self._paused_until: dict[UUID, float] = {}
        self._waiting: set[UUID] = set()  # for a process of its own
        self._has_worked = False

    def run(self) -> bool:
        """Work until nothing can be done. Return whether anything was, which may leave more."""
        try:
            while due := self._next_round():
                for work in due:
                    self._take_turn(work)
                if self._waiting >= {work.id for work in due}:
                    time.sleep(POLL)
        finally:
            self._close(set(self._under_way))
        return self._has_worked

    def _next_round(self) -> list[Work]:
        waiting = [work for kind in KINDS for work in kind()]
        self._close(self._under_way.keys() - {work.id for work in waiting})
        firsts: dict[UUID | None, Work] = {}
        for work in waiting:
            if self._paused_until.get(work.id, 0) <= time.monotonic():
                firsts.setdefault(work.owner_id, work)
        looked_at = self._waiting | {work.id for work in firsts.values()}
        return [work for work in waiting if work.id in looked_at]

    def _take_turn(self, work: Work) -> None:
        steps = self._under_way.setdefault(work.id, self._steps_of(work))
        deadline = time.monotonic() + TURN
        pause = PAUSE
        self._waiting.discard(work.id)
        try:
            with locks.patience(locks.WORKER_PATIENCE):
                for step in steps:
                    self._has_worked = True
                    if step == WAITING:
                        self._waiting.add(work.id)
                    if step == WAITING or time.monotonic() > deadline:
                        return
        except locks.Busy:
            self._has_worked = True  # It is to be tried again soon.
        except ModelError:
            pause = PAUSE_AFTER_A_FAULT
        except (OperationalError, InterfaceError):
            raise  # The locks went with the connection, so all of the work must begin again.
        except Exception:
            logger.exception("The work on %s failed", work.id)
            pause = PAUSE_AFTER_A_FAULT
        self._close({work.id})
        self._paused_until[work.id] = time.monotonic() + pause

    def _steps_of(self, work: Work) -> Generator[object, None, None]:
        with self._job_locks.on(work.id, wait=False) as is_ours:
            if is_ours:
                yield from work.steps()
                yield None

    def _close(self, ids: set[UUID]) -> None:
        self._waiting -= ids
        for work_id in ids:
            self._under_way.pop(work_id).close()
