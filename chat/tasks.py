"""Entry points for django-q2."""

from accounts.logs import discreetly
from chat import file_index, jobs
from chat.files import reading, uploads
from chat.generation import turns
from chat.privacy import deletion
from chat.transfer.importer import imports
from chat.transfer.importer import runner as importer

SLICE_SECONDS = 30  # then other jobs get a turn
IMPORT_SECONDS = 60  # longer, as each slice first reads up to where the last one stopped


# The runner is imported late: only a worker with work needs scikit-learn, which is slow and large.


@discreetly
def learn() -> None:
    if jobs.any_work():
        from chat.learning import runner

        if not runner.work(SLICE_SECONDS):
            jobs.wake()


def learn_everything() -> None:
    if jobs.any_work():
        from chat.learning import runner

        runner.finish_all()


@discreetly
def fail_abandoned() -> None:
    turns.fail_abandoned()


@discreetly
def erase_temporary_chats() -> None:
    deletion.erase_temporary_chats()
    uploads.delete_old_drafts()


@discreetly
def read_files() -> None:
    if not reading.work(SLICE_SECONDS):
        file_index.request_work()


def read_every_file() -> None:
    reading.work()


@discreetly
def bring_in() -> None:
    imports.delete_unneeded_files()
    if not importer.work(IMPORT_SECONDS):
        imports.wake()


def bring_everything_in() -> None:
    imports.delete_unneeded_files()
    importer.work()
