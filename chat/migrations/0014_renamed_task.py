"""Points the schedules at a renamed task, and drops the wake-up calls that name the old one.

A queued task holds no work of its own: each finds its work in the database, and has a schedule.
"""

from typing import Any

from django.db import migrations
from django.utils import timezone


def rename(apps: Any, _: Any) -> None:
    schedules = apps.get_model("django_q", "Schedule").objects
    schedules.filter(func="chat.tasks.bring_in").update(func="chat.tasks.do_bulk_work")
    apps.get_model("django_q", "OrmQ").objects.all().delete()
    schedules.update(next_run=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("chat", "0013_context_items"), ("django_q", "0018_task_success_index")]

    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
