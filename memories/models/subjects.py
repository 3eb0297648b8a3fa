"""Whom and what memories are about, and the sentences that a model writes of each."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse

from accounts.models import Record
from memories.models.memory import Memory, Section
from memories.models.spaces import Space

SUBJECT_LIMIT = 60


class Subject(Record):
    """A person, a pet, a project or a topic. One with no name holds the rest of a section."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="subjects")
    name = models.CharField(max_length=SUBJECT_LIMIT, blank=True)
    aliases = ArrayField(models.TextField(), default=list)
    section = models.CharField(max_length=10, choices=Section, blank=True)
    name_is_chosen = models.BooleanField(default=False)  # by the user
    muted = models.BooleanField(default=False)  # Models get none of it unless the user names it.
    local_only = models.BooleanField(default=False)  # Its name comes from a chat that is.
    is_stale = models.BooleanField(default=True)  # It has changed since a model wrote of it.

    class Meta:
        indexes = [
            models.Index(fields=["space"], condition=Q(is_stale=True), name="stale_subjects"),
            models.Index(fields=["space"], condition=Q(muted=True), name="muted_subjects"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("subject", args=[self.pk])

    @property
    def label(self) -> str:
        return self.name or self.get_section_display()

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases] if self.name else []

    def is_called(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.names)


class ProfileLine(Record):
    """A sentence that a model wrote from some memories. It falls with any of them."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="lines")
    text = models.TextField()
    memories = models.ManyToManyField(Memory, related_name="profile_lines")
