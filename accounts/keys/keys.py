"""API keys."""

from datetime import datetime, timedelta
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, Channel, get_project, lock_team, one, require_whole_account
from accounts.audit import Action
from accounts.common import text, tokens
from accounts.common.phrases import Phrase
from accounts.models import NAME_LIMIT, ApiKey

# A write on every request would be wasted on a time that is shown to the minute.
LAST_USE_PRECISION = timedelta(minutes=1)
MOST_KEYS = 200
REFUSED = "That API key is unknown, expired or revoked, or its account is suspended."


def own_keys(actor: Actor) -> QuerySet[ApiKey]:
    require_whole_account(actor)
    return actor.user.api_keys.select_related("project", "grant").order_by("-created_at")


@transaction.atomic
def create_key(
    actor: Actor,
    name: str,
    *,
    project_id: UUID | None = None,
    expires_at: datetime | None = None,
    **grants: bool,
) -> tuple[ApiKey, str]:
    """Make a key, and return it with its secret, which cannot be had again."""
    if actor.key and (actor.key.expires_at or actor.key.read_only or actor.key.project_id):
        raise PermissionDenied(_("Only a key with full access and no end date can make another."))
    if expires_at and expires_at <= timezone.now():
        raise ValidationError(_("A key's end date must lie ahead."))
    if own_keys(actor).count() >= MOST_KEYS:
        raise ValidationError(
            _("You can have at most %(limit)s keys. Revoke one first.") % {"limit": MOST_KEYS}
        )
    if project_id:  # or a key that is made during its owner's removal would survive it
        lock_team(get_project(actor, project_id).team_id)
    secret = tokens.new_token("mh_")
    key = actor.user.api_keys.create(
        name=text.checked(
            " ".join(name.split()), Phrase("what.key_name", "A key's name"), NAME_LIMIT
        ),
        prefix=secret[:9],
        digest=tokens.digest(secret),
        project=get_project(actor, project_id) if project_id else None,
        expires_at=expires_at,
        **grants,
    )
    _log(actor, key, Action.KEY_CREATED)
    return key, secret


def revoke_key(actor: Actor, key_id: UUID) -> None:
    revoke(actor, one(own_keys(actor), key_id))


@transaction.atomic
def revoke(actor: Actor, key: ApiKey) -> None:
    """Revoke a key. The caller has checked that the actor may."""
    # Deleting would take a grant's row before its key's, and a refresh takes them the other way.
    if ApiKey.objects.select_for_update().filter(pk=key.pk).first():
        _log(actor, key, Action.KEY_REVOKED)
        journal.note("key", None, id=key.pk)
        key.delete()


def _log(actor: Actor, key: ApiKey, action: Action) -> None:
    """Note a key's event in the log of each team that the key reaches.

    The key's name is left out, because its owner wrote it.
    """
    memberships = key.user.memberships.filter(team__personal_owner=None)
    if key.project:
        memberships = memberships.filter(team=key.project.team_id)
    place = key.project.name if key.project else Phrase("log.all_projects", "all projects")
    if key.read_only:
        subject = Phrase(
            "log.read_only_key",
            "%(prefix)s…, read-only, for %(place)s",
            prefix=key.prefix,
            place=place,
        )
    else:
        subject = Phrase("log.key", "%(prefix)s…, for %(place)s", prefix=key.prefix, place=place)
    for team_id in memberships.values_list("team", flat=True):
        audit.record(actor, team_id, action, subject)


def authenticate(secret: str, channel: Channel = Channel.API) -> Actor | None:
    keys = ApiKey.objects.filter(digest=tokens.digest(secret), user__is_active=True)
    key = keys.select_related("user", "grant").first()
    if key is None or key.has_expired:
        return None
    now = timezone.now()
    # A connector's token was issued for MCP alone, and for a short while.
    if hasattr(key, "grant") and (channel != Channel.MCP or key.grant.token_expires_at <= now):
        return None
    if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return Actor(key.user, channel, key)
