import uuid
from typing import Any, ClassVar, Self, TypeVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.common.translation import PhraseField

NAME_LIMIT = 100
MOST_CAPPED = 10**12


class Record(models.Model):
    """A row whose id may leave the server."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    # This is set on a row whose text was masked or changed after it was read.
    for_display_only = False

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if self.for_display_only:
            raise TypeError(f"This {self._meta.verbose_name} is for display, and cannot be saved.")
        super().save(**options)


class Portable(Record):
    """A row that can be exported and imported."""

    # Its id where it was first made, by which a later import knows it.
    origin_id = models.UUIDField(null=True)
    import_id = models.UUIDField(null=True)  # of the import that brought it, for undoing that

    class Meta:
        abstract = True

    @property
    def lasting_id(self) -> uuid.UUID:
        return self.origin_id or self.pk


def portable_indexes(name: str) -> list[models.Index]:
    return [
        models.Index(
            fields=[f"{what}_id"],
            condition=models.Q(**{f"{what}_id__isnull": False}),
            name=f"{name}_by_{what}",
        )
        for what in ("origin", "import")
    ]


def known_as(*ids: uuid.UUID) -> models.Q:
    return models.Q(pk__in=ids) | models.Q(origin_id__in=ids)


class UserManager(BaseUserManager["User"]):
    def get_queryset(self) -> models.QuerySet["User"]:
        return super().get_queryset().filter(is_erased=False)

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username)


class Standing(models.TextChoices):
    ADMIN = "admin", _("Admin")
    USER = "user", _("User")
    SUSPENDED = "suspended", _("Suspended")


class Capped(models.Model):
    """The limits of `caps`. Null is no limit."""

    token_cap = models.BigIntegerField(null=True, blank=True)  # in 30 days
    storage_cap = models.BigIntegerField(null=True, blank=True)  # megabytes

    class Meta:
        abstract = True


class User(Record, AbstractBaseUser, Capped):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=NAME_LIMIT, blank=True)
    is_active = models.BooleanField(default=True)
    is_site_admin = models.BooleanField(default=False)
    # It was deleted, has no address any more, and only waits for a job to delete its rows.
    is_erased = models.BooleanField(default=False)

    objects: ClassVar[UserManager] = UserManager()
    with_erased = models.Manager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_per_email")]

    @property
    def display_name(self) -> str:
        return self.name or self.email

    @property
    def standing(self) -> Standing:
        if not self.is_active:
            return Standing.SUSPENDED
        if self.is_site_admin:
            return Standing.ADMIN
        return Standing.USER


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
        ADMIN = "admin", _("Admin")
        MEMBER = "member", _("Member")
        VIEWER = "viewer", _("Viewer")

    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership")]


class Sharing(models.TextChoices):
    APPROVAL = "approval", _("An admin approves each note")
    OPEN = "open", _("Notes are shared at once")


class Project(Portable):
    team = models.ForeignKey(Team, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=NAME_LIMIT)
    local_only = models.BooleanField(default=False)  # nothing in it reaches a remote model
    sharing = models.CharField(max_length=10, choices=Sharing, default=Sharing.APPROVAL)

    class Meta:
        constraints = [
            models.UniqueConstraint("team", Lower("name"), name="project_names_differ_in_a_team")
        ]

    @property
    def is_shared(self) -> bool:
        return self.team.personal_owner_id is None

    @property
    def label(self) -> str:
        if self.is_shared:
            return f"{self.name} · {self.team.name}"
        return self.name


class ApiKey(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=NAME_LIMIT)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    read_only = models.BooleanField(default=False)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    personal_space = models.BooleanField(default=False)  # granted to a project's key
    local_only_content = models.BooleanField(default=False)  # its program uses a local model

    class Meta:
        verbose_name = "key"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Connector(Record):
    """An app that has registered itself by OAuth. Registering gives it access to nothing."""

    details = models.JSONField()


class Grant(models.Model):
    """What makes a key one that a connector was granted. Its access token is the key's secret."""

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True, related_name="grant")
    connector = models.ForeignKey(Connector, models.CASCADE, related_name="grants")
    request = models.JSONField()  # what the connector asked for, and where the code was sent
    code_digest = models.CharField(max_length=64, unique=True)
    refresh_digest = models.CharField(max_length=64, db_index=True)  # empty until the code is used
    token_expires_at = models.DateTimeField()


Link = TypeVar("Link", bound="BaseInvitation", covariant=True)


class InvitationQuerySet(models.QuerySet[Link]):
    def unexpired(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())


class BaseInvitation(Record):
    """A link that works once, for one address."""

    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    email = models.EmailField()
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    class Meta:
        abstract = True


class Invitation(BaseInvitation):
    """An invitation to create an account."""


class TeamInvitation(BaseInvitation):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Membership.Role)

    class Meta:
        verbose_name = "invitation"


class AuditEvent(Record):
    class Action(models.TextChoices):
        TEAM_CREATED = "team_created", _("created the team")
        INVITED = "invited", _("invited")
        UNINVITED = "uninvited", _("withdrew the invitation of")
        JOINED = "joined", _("joined")
        ROLE_CHANGED = "role_changed", _("changed the role of")
        REMOVED = "removed", _("removed")
        LEFT = "left", _("left")
        RULE_ADDED = "rule_added", _("added rule")
        RULE_CHANGED = "rule_changed", _("changed rule")
        RULE_DELETED = "rule_deleted", _("deleted rule")
        OFFER_DECLINED = "offer_declined", _("declined an offer from")
        KEY_CREATED = "key_created", _("created key")
        KEY_REVOKED = "key_revoked", _("revoked key")
        LOCAL_ONLY = "local_only", _("set “local models only” for")
        SHARING = "sharing", _("changed how notes are shared in")
        # The rest are the site's.
        SUSPENDED = "suspended", _("suspended")
        REINSTATED = "reinstated", _("reinstated")
        ADMIN_ADDED = "admin_added", _("gave admin rights to")
        ADMIN_REMOVED = "admin_removed", _("took admin rights from")
        ACCOUNT_DELETED = "account_deleted", _("deleted the account of")
        ADDRESS_CHANGED = "address_changed", _("changed their address to")
        CAPS = "caps", _("set the limits of")
        DEFAULT_CAPS = "default_caps", _("set the limits for new accounts to")
        SIGNUP = "signup", _("set sign-up to")
        LINKS_ON = "links_on", _("turned on sharing by link")
        LINKS_OFF = "links_off", _("turned off sharing by link")
        MODEL_SAVED = "model_saved", _("saved the model")
        MODEL_REMOVED = "model_removed", _("removed the model")
        SEARCH_SET = "search_set", _("set web search to")
        SERVER_SAVED = "server_saved", _("saved the tool server")
        SERVER_REMOVED = "server_removed", _("removed the tool server")

    # An event with no team is in the site's log.
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="events")
    actor = models.EmailField()  # not a key, since the record outlives the account
    channel = models.CharField(max_length=10)
    action = models.CharField(max_length=20, choices=Action)
    subject = PhraseField(default=str, blank=True)


class TokenUse(models.Model):
    """What one user's work cost on one day, in one project, with one model."""

    class Purpose(models.TextChoices):
        CHAT = "chat"
        LEARNING = "learning"
        EMBEDDING = "embedding"

    day = models.DateField()
    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    project = models.CharField(max_length=NAME_LIMIT, blank=True)  # a name: the cost outlives it
    purpose = models.CharField(max_length=10, choices=Purpose)
    model = models.TextField()
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "day", "team", "project", "purpose", "model"],
                nulls_distinct=False,
                name="one_row_a_day",
            )
        ]


class Allowance(models.Model):
    """How much of a rate limit a user has spent this minute. See `throttling`."""

    pk = models.CompositePrimaryKey("user", "kind")
    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=10)
    since = models.DateTimeField()
    spent = models.IntegerField()


class SignupMode(models.TextChoices):
    OPEN = "open", _("Open to anyone who can reach this site")
    INVITATION = "invitation", _("By invitation")
    CLOSED = "closed", _("Closed")


class SiteSettings(Capped):
    """The site admin's choices: one row, or none until they make one. New accounts get its caps."""

    signup = models.CharField(max_length=10, choices=SignupMode, blank=True)
    allows_links = models.BooleanField(default=True, db_default=True)  # to shared chats

    def save(self, *args: Any, **options: Any) -> None:
        self.pk = 1
        super().save(*args, **options)


class SecretKeyPrint(models.Model):
    """A fingerprint of the secret key that the site was last started with. It has one row."""

    digest = models.CharField(max_length=64)
