import uuid
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

NAME_LIMIT = 100


class Record(models.Model):
    """A row whose id may leave the server."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username)


class User(Record, AbstractBaseUser):
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    is_site_admin = models.BooleanField(default=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_per_email")]


class Team(Record):
    name = models.CharField(max_length=NAME_LIMIT)
    # Set on the team that is made at sign-up to hold one person's own projects.
    personal_owner = models.OneToOneField(
        User, models.CASCADE, null=True, related_name="personal_team"
    )

    def get_absolute_url(self) -> str:
        return reverse("team", args=[self.pk])


class Membership(Record):
    class Role(models.TextChoices):
        ADMIN = "admin"
        MEMBER = "member"
        VIEWER = "viewer"

    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership")]


class Project(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=NAME_LIMIT)

    class Meta:
        constraints = [
            models.UniqueConstraint("team", Lower("name"), name="project_names_differ_in_a_team")
        ]

    @property
    def is_shared(self) -> bool:
        return self.team.personal_owner_id is None

    @property
    def label(self) -> str:
        return f"{self.name} · {self.team.name}" if self.is_shared else self.name


class ApiKey(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=NAME_LIMIT)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    last_used_at = models.DateTimeField(null=True)


class Invitation(Record):
    """Leave for one address to sign up, once."""

    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    email = models.EmailField()
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class TeamInvitation(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Membership.Role)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = "invitation"


class AuditEvent(Record):
    class Action(models.TextChoices):
        TEAM_CREATED = "team_created", "created the team"
        INVITED = "invited", "invited"
        UNINVITED = "uninvited", "withdrew the invitation of"
        JOINED = "joined", "joined"
        ROLE_CHANGED = "role_changed", "changed the role of"
        REMOVED = "removed", "removed"
        LEFT = "left", "left"
        RULE_ADDED = "rule_added", "added rule"
        RULE_CHANGED = "rule_changed", "changed rule"
        RULE_DELETED = "rule_deleted", "deleted rule"
        OFFER_DECLINED = "offer_declined", "declined an offer from"

    team = models.ForeignKey(Team, models.CASCADE, related_name="events")
    actor = models.EmailField()  # not a key, since the record outlives the account
    channel = models.CharField(max_length=10)
    action = models.CharField(max_length=20, choices=Action)
    subject = models.TextField(blank=True)


class SignupMode(models.TextChoices):
    OPEN = "open", "Open to anyone who can reach this site"
    INVITATION = "invitation", "By invitation"
    CLOSED = "closed", "Closed"


class SiteSettings(models.Model):
    """The site admin's choices: one row, or none until they make one."""

    signup = models.CharField(max_length=10, choices=SignupMode)

    def save(self, *args: Any, **options: Any) -> None:
        self.pk = 1
        super().save(*args, **options)
