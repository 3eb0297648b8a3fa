"""Wakes the workers. Code asks for a kind of work, and an app's `tasks` say what does it."""

from collections.abc import Callable
from enum import StrEnum

from django.utils.module_loading import autodiscover_modules
from django_q.tasks import async_task

from accounts.common.logs import discreetly

Task = Callable[[], None]

NO_TIMEOUT = -1  # as django-q2 writes it


class Work(StrEnum):
    """The values wait in the queue's rows, and so outlast an upgrade."""

    EMBEDDING = "embedding"
    RULES = "rules"
    EXPIRY = "expiry"
    LEARNING = "learning"
    BULK = "bulk"  # erasures, files and imports


_tasks: dict[str, Task] = {}


def does(work: Work) -> Callable[[Task], Task]:
    def register(task: Task) -> Task:
        _tasks[work] = discreetly(task)
        return _tasks[work]

    return register


def wake(work: Work) -> None:
    options = {"timeout": NO_TIMEOUT} if work == Work.BULK else {}
    async_task(f"{run.__module__}.{run.__name__}", work.value, **options)


def run(work: str) -> None:
    autodiscover_modules("tasks")
    _tasks[work]()
