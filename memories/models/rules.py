from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.common.translation import PhraseField
from accounts.models import Project, Record, Team, User


class Wording(Record):
    content = models.TextField()
    # A binding rule is always given to the model. Any other is a note, given when it is relevant.
    binding = models.BooleanField(default=True)
    globs = ArrayField(models.TextField(), default=list)
    reason = PhraseField(default=str, blank=True)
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
    position = models.IntegerField(default=0)  # in that file
    other_sources = models.JSONField(default=dict)  # the parts of other files that say the same
    unjudged = models.BooleanField(default=False)  # It awaits `second_look`.
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at", "id"]

    def get_absolute_url(self) -> str:
        return reverse("rule", args=[self.pk])

    @property
    def short_id(self) -> str:
        return self.pk.hex[:8]

    @property
    def sources(self) -> dict[str, str]:
        """Return its part in each file that states it, the first file first."""
        if not self.source_file:
            return {}
        return {self.source_file: self.source_part, **self.other_sources}

    def keep_sources(self, sources: dict[str, str]) -> None:
        others = dict(sources)
        self.source_file = next(iter(sources), "")
        self.source_part = others.pop(self.source_file, "")
        self.other_sources = others
        self.save(update_fields=["source_file", "source_part", "other_sources", "position"])


class RuleConflict(Record):
    """Two rules or notes that may contradict each other, or say the same."""

    older = models.ForeignKey(Rule, models.CASCADE, related_name="+")
    newer = models.ForeignKey(Rule, models.CASCADE, related_name="conflicts")
    settled = models.BooleanField(default=False)  # An admin has kept both.

    class Meta:
        verbose_name = "conflict"
        constraints = [models.UniqueConstraint(fields=["older", "newer"], name="one_rule_clash")]


class RuleVersion(Wording):
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="versions")
    files = ArrayField(models.TextField(), default=list, db_default=[])  # that have stated it

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["rule", "version"], name="one_per_version")]


class DeletedRule(Record):
    """What is kept of a rule, so that an old file does not bring it back. It has no text."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    short_id = models.CharField(max_length=8)
    digests = ArrayField(models.CharField(max_length=64))  # of its wordings
    source_file = models.TextField(blank=True)
    # Those that still stated it when it was deleted.
    files = ArrayField(models.TextField(), default=list)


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
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="+")  # that says it
    contradicts = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="+")
