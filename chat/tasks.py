"""Entry points for django-q2."""

from contextlib import closing

from accounts.common import queue
from accounts.common.job_locks import JobLocks
from accounts.common.logs import discreetly
from accounts.common.queue import Work
from chat import bulk_work, jobs
from chat.files import uploads
from chat.generation import scheduled, turns
from chat.privacy.erasing import deletion
from chat.reminders import firing
from chat.transfer.importer import imports

SLICE_SECONDS = 30


# The runner is imported late: only a worker with work needs scikit-learn, which is slow and large.


@queue.does(Work.LEARNING)
def learn() -> None:
    """Do a slice of the work that takes a model: a scheduled prompt, and then learning."""
    if not (jobs.any_work() or scheduled.any_due()):
        return
    with closing(JobLocks()) as job_locks, job_locks.lane("learning") as is_free:
        if not is_free:
            return
        from chat.learning import runner

        is_done = not scheduled.run_one() and runner.work(SLICE_SECONDS)
    if not is_done:
        jobs.wake()


def learn_everything() -> None:
    if jobs.any_work():
        from chat.learning import runner

        runner.finish_all()


def run_every_prompt() -> None:
    scheduled.run_all()


@discreetly
def fire_reminders() -> None:
    firing.fire_reminders()


@discreetly
def fail_abandoned() -> None:
    turns.fail_abandoned()


@discreetly
def erase_temporary_chats() -> None:
    deletion.erase_temporary_chats()
    uploads.delete_old_drafts()


@queue.does(Work.BULK)
def do_bulk_work() -> None:
    """Do erasures, files and imports until none is left."""
    imports.delete_unneeded_files()
    with closing(JobLocks()) as job_locks, job_locks.lane("bulk work") as is_free:
        has_worked = is_free and bulk_work.Rota(job_locks).run()
    if has_worked:
        jobs.wake_for_bulk_work()


def finish_erasures() -> None:
    bulk_work.finish(bulk_work.waiting_erasures())


def read_every_file() -> None:
    bulk_work.finish(bulk_work.waiting_files())


def finish_imports() -> None:
    imports.delete_unneeded_files()
    bulk_work.finish(bulk_work.waiting_erasures() + bulk_work.waiting_imports())
