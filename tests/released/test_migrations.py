"""What a migration does must not change with the code around it."""

import re
from importlib import import_module
from pathlib import Path

from django.apps import apps
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule
from django_q.tasks import async_task

from accounts.common import queue
from chat import tasks

ROOT = Path(__file__).parents[2]
LIVE_CODE = re.compile(
    r"^(?:from|import) (?:accounts|memories|chat|memoryhub)\b(?!\.migrations)", re.M
)


def test_no_migration_imports_live_code():
    sources = {path.name: path.read_text() for path in ROOT.glob("[!.]*/migrations/*.py")}
    assert "0009_index_essentials.py" in sources
    assert [name for name, source in sources.items() if LIVE_CODE.search(source)] == []


def test_a_releases_schedules_and_queue_name_no_task_that_is_gone(db):
    Schedule.objects.create(name="imports", func="chat.tasks.bring_in", next_run=None)
    async_task("chat.tasks.bring_in")
    import_module("chat.migrations.0014_renamed_task").rename(apps, None)
    schedule = Schedule.objects.get()
    assert import_string(schedule.func) is tasks.do_bulk_work
    assert schedule.next_run <= timezone.now()
    assert not OrmQ.objects.exists()


def test_every_kind_of_work_that_can_be_queued_is_run(db):
    for work in queue.Work:
        queue.wake(work)
    queued = [row.task for row in OrmQ.objects.all()]
    for task in queued:
        import_string(task["func"])(*task["args"])
    assert {task["args"][0] for task in queued} == set(queue.Work)
