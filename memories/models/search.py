"""The search index. Each table is read by space first, so cost follows the size of one space."""

from enum import IntFlag
from typing import Any

from django.db import models
from pgvector.django import HalfVectorField


class Source(models.IntegerChoices):
    MEMORY = 1
    MESSAGE = 2
    SUMMARY = 3
    FILE = 4
    TEMPORARY_FILE = 5  # Only its own temporary chat searches it.


class Essential(IntFlag):
    """What must never be missed, the most pressing first. It shares `traits` with `Trait`."""

    ALLERGY = 8
    MEDICINE = 16
    CONDITION = 32  # or a diet
    INSTRUCTION = 64
    HOUSEHOLD = 128
    HEALTH = ALLERGY | MEDICINE | CONDITION


def _space_key() -> "models.ForeignKey[Any, Any]":
    """Make an unchecked key to a space, for the many rows that are deleted with their entry."""
    return models.ForeignKey(
        "memories.Space", models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )


class Entry(models.Model):
    """One searchable text. Neighbouring turns of a chat have neighbouring ids."""

    space = models.ForeignKey("memories.Space", models.CASCADE, db_index=False, related_name="+")
    source = models.SmallIntegerField(choices=Source)
    ref = models.UUIDField(unique=True)
    thread = models.UUIDField(null=True)
    speaker = models.CharField(max_length=100, blank=True)
    by_user = models.BooleanField(default=True)
    said_at = models.DateTimeField()
    text = models.TextField()
    situations = models.TextField(blank=True, default="")  # in which a memory matters
    traits = models.SmallIntegerField(default=0)  # see `traits.Trait`
    local_only = models.BooleanField(default=False)
    embedder = models.BigIntegerField(default=0)  # which one made its vectors; 0 for none yet

    class Meta:
        indexes = [
            models.Index(fields=["space", "source", "said_at"], include=["id"], name="entry_time"),
            models.Index(fields=["thread", "source", "id"], name="entry_thread"),
            models.Index(fields=["embedder", "id"], name="entry_embedder"),
            models.Index(fields=["space", "source", "embedder", "id"], name="entry_turn"),
            models.Index(
                fields=["space", "source", "said_at"],
                condition=models.Q(traits__gte=Essential.ALLERGY.value),
                name="entry_essential",
            ),
        ]


class Posting(models.Model):
    pk = models.CompositePrimaryKey("entry", "term")
    # Written with its entry, and too many to check one by one: that took a tenth of an import.
    entry = models.ForeignKey(
        Entry, models.CASCADE, db_index=False, db_constraint=False, related_name="+"
    )
    term = models.TextField(db_collation="C")
    space = _space_key()
    source = models.SmallIntegerField()
    frequency = models.FloatField()  # the term's count, scaled down in a long text

    class Meta:
        indexes = [
            models.Index(
                fields=["space", "source", "term", "entry"],
                include=["frequency"],
                name="posting_term",
            )
        ]


class SketchBlock(models.Model):
    """The sketches of some vectors, end to end. See `sketches`."""

    space = models.ForeignKey("memories.Space", models.CASCADE, db_index=False, related_name="+")
    source = models.SmallIntegerField()
    embedder = models.BigIntegerField()
    packed = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["space", "source"], name="sketches")]


class Vector(models.Model):
    pk = models.CompositePrimaryKey("entry", "chunk")
    entry = models.ForeignKey(Entry, models.CASCADE, db_index=False, related_name="+")
    chunk = models.SmallIntegerField()
    space = _space_key()
    embedder = models.BigIntegerField()
    value = HalfVectorField()
    sketch = models.BinaryField()
    block = models.ForeignKey(SketchBlock, models.CASCADE, related_name="+")


class Statistics(models.Model):
    """The size of one source in one space. Whoever writes to that part of the index locks it."""

    pk = models.CompositePrimaryKey("space", "source")
    space = models.ForeignKey("memories.Space", models.CASCADE, db_index=False, related_name="+")
    source = models.SmallIntegerField()
    entries = models.IntegerField(default=0)
    latest = models.DateTimeField(null=True)
    speakers = models.JSONField(default=list)
