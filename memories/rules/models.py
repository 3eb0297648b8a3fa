from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import Project, Record, Team, User


class Wording(Record):
    content = models.TextField()
    # A binding rule is always given to the model. Any other is a note, given when it is relevant.
    binding = models.BooleanField(default=True)
    globs = ArrayField(models.TextField(), default=list)
    reason = models.TextField(blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    version = models.IntegerField(default=1)

    class Meta:
        abstract = True


class Rule(Wording):
    team = models.ForeignKey(Team, models.CASCADE, related_name="rules")
    # Null for one that holds in all of the team's projects.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="rules")
    # Where in which file it was found, so that importing the file again updates it.
    source_file = models.TextField(blank=True)
    source_part = models.TextField(blank=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at", "id"]

    def get_absolute_url(self) -> str:
        return reverse("rule", args=[self.pk])


class RuleVersion(Wording):
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="versions")

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["rule", "version"], name="one_per_version")]


class Offer(Record):
    """A copy of a member's memory, with no link back to it: only the text travels."""

    class State(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"

    project = models.ForeignKey(Project, models.CASCADE, related_name="offers")
    offered_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    content = models.TextField(blank=True)  # emptied once it is decided
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
