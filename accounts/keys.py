"""API keys."""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts import text, tokens
from accounts.access import Actor, Channel, one
from accounts.models import NAME_LIMIT, ApiKey

# A write on every request would be wasted on a time that is shown to the minute.
LAST_USE_PRECISION = timedelta(minutes=1)


def own_keys(actor: Actor) -> QuerySet[ApiKey]:
    return actor.user.api_keys.order_by("-created_at")


def create_key(actor: Actor, name: str) -> tuple[ApiKey, str]:
    """The new key, and its secret, which cannot be had again."""
    secret = tokens.new_token("mh_")
    key = actor.user.api_keys.create(
        name=text.checked(name, "A key's name", NAME_LIMIT),
        prefix=secret[:9],
        digest=tokens.digest(secret),
    )
    return key, secret


def revoke_key(actor: Actor, key_id: UUID) -> None:
    one(own_keys(actor), key_id).delete()


def authenticate(secret: str) -> Actor | None:
    keys = ApiKey.objects.filter(digest=tokens.digest(secret), user__is_active=True)
    key = keys.select_related("user").first()
    if key is None:
        return None
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return Actor(key.user, Channel.API)
