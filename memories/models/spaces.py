"""A user's preferences, and the spaces that hold their memory."""

from typing import ClassVar
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.models import Project, User


class RecallStyle(models.TextChoices):
    AUTOMATIC = "automatic", _("Automatic")
    ON_DEMAND = "on_demand", _("On demand")
    WHEN_ASKED = "when_asked", _("Only when I ask")


class Learning(models.TextChoices):
    OFF = "off"
    REVIEW = "review"
    AUTOMATIC = "automatic"


class Preferences(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="preferences")
    use_saved_memories = models.BooleanField(default=True)
    reference_chat_history = models.BooleanField(default=True)
    share_session = models.BooleanField(default=True)
    web_search = models.BooleanField(default=True, db_default=True)
    mail_reminders = models.BooleanField(default=True, db_default=True)
    recall_style = models.CharField(
        max_length=10, choices=RecallStyle, default=RecallStyle.AUTOMATIC
    )
    learning = models.CharField(max_length=10, choices=Learning, default=Learning.REVIEW)
    never_learn = ArrayField(models.TextField(), default=list)
    instructions = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    # Until the user picks a zone, it follows their browser.
    time_zone_chosen = models.BooleanField(default=False)
    language = models.CharField(max_length=10, blank=True)  # It is empty to follow the browser.
    # Many memories were forgotten, and the user's chats are still being searched for them.
    is_forgetting = models.BooleanField(default=False)


class _UnerasedSpaces(models.Manager["Space"]):
    def get_queryset(self) -> models.QuerySet["Space"]:
        return super().get_queryset().filter(is_erased=False)


class Space(models.Model):
    """One user's memory in one project, or their personal one. Private, also from admins.

    A team's project has one more space, with no owner, for the files that it shares.
    """

    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="spaces")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="spaces")

    # A project's overrides of its owner's preferences. Null follows the preference.
    use_saved_memories = models.BooleanField(null=True)
    reference_chat_history = models.BooleanField(null=True)
    instructions = models.TextField(null=True)  # noqa: DJ001 (empty means "no instructions")
    use_personal_memories = models.BooleanField(default=True)

    # It was cleared or deleted, and only waits for a job to delete its rows.
    is_erased = models.BooleanField(default=False)

    objects: ClassVar[_UnerasedSpaces] = _UnerasedSpaces()
    with_erased: ClassVar[models.Manager["Space"]] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "project"],
                condition=Q(is_erased=False),
                nulls_distinct=False,
                name="one_space_per_project",
            )
        ]

    @property
    def user(self) -> User:
        """Return the owner of a space that holds chats or memories, and so has one."""
        assert self.owner is not None
        return self.owner

    @property
    def user_id(self) -> UUID:
        assert self.owner_id is not None
        return self.owner_id

    @property
    def name(self) -> str:
        if self.project:
            return self.project.name
        return gettext("Personal")

    @property
    def local_only(self) -> bool:
        return self.project is not None and self.project.local_only
