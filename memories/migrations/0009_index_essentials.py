"""Marks the essentials that are in the index, and has short messages embedded by sentence."""

from typing import Any

from django.db import migrations
from django.db.models import Q
from django.db.models.functions import Length

from memories.migrations import _essentials as essentials

MEMORY = 1
MESSAGE = 2
SHORT = 700  # characters


def update_the_index(apps: Any, _: Any) -> None:
    entries = apps.get_model("memories", "Entry").objects.annotate(length=Length("text"))
    own = entries.filter(Q(source=MEMORY) | Q(source=MESSAGE, by_user=True))
    for entry in own.filter(length__lte=essentials.LONGEST).iterator():
        if entry.source == MEMORY:
            kinds = essentials.of_a_memory(entry.text)
        else:
            kinds = essentials.of_a_message(entry.text)
        if kinds:
            entries.filter(pk=entry.pk).update(traits=entry.traits | int(kinds))
    # Their old vectors serve until the new ones are made.
    entries.filter(source=MESSAGE, length__lte=SHORT).update(embedder=0)


class Migration(migrations.Migration):
    dependencies = [("memories", "0008_recall")]

    operations = [migrations.RunPython(update_the_index, migrations.RunPython.noop)]
