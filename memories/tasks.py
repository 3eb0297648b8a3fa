"""Entry points for django-q2."""

from contextlib import closing, suppress

from accounts.common import queue
from accounts.common.job_locks import JobLocks
from accounts.common.locks import WORKER_PATIENCE, Busy, patience
from accounts.common.queue import Work
from memories.llm.connection import ModelNotReady
from memories.models import Rule
from memories.search import vectors
from memories.store import lifecycle

SLICE_SECONDS = 3  # then other jobs get a turn


@queue.does(Work.EMBEDDING)
def embed() -> None:
    # One worker at a time, or two would embed the same entries.
    with closing(JobLocks()) as locks, locks.on("vectors", wait=False) as is_ours:
        if not is_ours:
            return
        try:
            is_done = vectors.embed_pending(SLICE_SECONDS)
        except ModelNotReady:
            return  # The schedule tries again.
    # A task that was queued meanwhile may have met the lock and left, so it is queued again.
    if not is_done or vectors.is_requested():
        queue.wake(Work.EMBEDDING)


@queue.does(Work.RULES)
def compare_rules() -> None:
    with suppress(ModelNotReady, Busy), patience(WORKER_PATIENCE):
        if not compare_every_rule(SLICE_SECONDS):
            queue.wake(Work.RULES)


def compare_every_rule(seconds: float = float("inf")) -> bool:
    """Compare new rules for up to about `seconds`. Return True if none is left."""
    waiting = Rule.objects.filter(unjudged=True)
    if waiting.exists():
        from memories.rules import second_look  # It loads scikit-learn, which is slow and large.

        second_look.work(seconds)
    return not waiting.exists()


@queue.does(Work.EXPIRY)
def expire() -> None:
    if not lifecycle.expire_overdue():
        queue.wake(Work.EXPIRY)
