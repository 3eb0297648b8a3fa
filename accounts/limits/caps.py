"""The most tokens that a user may spend, and the most that they may store."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.core.cache import caches
from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, ConflictError, one, require_site_admin
from accounts.common import phrases
from accounts.common.phrases import Phrase
from accounts.limits.usage import DAYS
from accounts.models import SiteSettings, TokenUse, User

MEGABYTE = 1_000_000
MEASURED_EVERY = 60  # seconds; in between, what is added is counted on top

# An app that stores what users write adds here the function that measures it, in bytes.
MEASURES: list[Callable[[User], int]] = []


class CapReached(ConflictError):
    """The user has spent their tokens, or filled their storage."""


def tokens_spent(user: User) -> int:
    since = timezone.now().date() - timedelta(days=DAYS)
    rows = TokenUse.objects.filter(user=user, day__gt=since)
    return int(rows.aggregate(all=Sum(F("input_tokens") + F("output_tokens"), default=0))["all"])


def require_tokens(user: User) -> None:
    if user.token_cap is not None and tokens_spent(user) >= user.token_cap:
        raise CapReached(
            Phrase(
                "cap.tokens",
                "You have used your %(limit)s tokens for the last 30 days. "
                "Ask the site’s admin for more, or wait until earlier use is 30 days old.",
                limit=f"{user.token_cap:,}",
            ),
            code="token_cap",
        )


def bytes_stored(user: User) -> int:
    """Add up the user's messages, memories and files, without the search index."""
    return sum(measure(user) for measure in MEASURES)


def require_room(user: User, size: int) -> None:
    """Count `size` more bytes as the user's, or refuse them."""
    if user.storage_cap is None:
        return
    cap = user.storage_cap * MEGABYTE
    cache = caches["process"]
    key = f"stored-by-{user.pk}"
    # Measuring reads all of the user's rows, which an import could not do for each of its chats.
    with suppress(ValueError):  # It has not been measured lately.
        if cache.incr(key, size) <= cap:
            return
    stored = bytes_stored(user)
    fits = stored + size <= cap
    cache.set(key, stored + size if fits else stored, MEASURED_EVERY)
    if not fits:
        raise CapReached(
            Phrase(
                "cap.storage",
                "This does not fit in your %(limit)s MB of storage. "
                "Delete some chats or files, or ask the site’s admin for more.",
                limit=f"{user.storage_cap:,}",
            ),
            code="storage_cap",
        )


def defaults() -> dict[str, int | None]:
    """Return the caps that a new account is given."""
    row = SiteSettings.objects.first() or SiteSettings()
    return {"token_cap": row.token_cap, "storage_cap": row.storage_cap}


@transaction.atomic
def set_defaults(actor: Actor, **caps: int | None) -> None:
    require_site_admin(actor)
    SiteSettings.objects.update_or_create(pk=1, defaults=caps)
    audit.record(actor, None, audit.Action.DEFAULT_CAPS, _described(**defaults()))


@transaction.atomic
def set_caps(actor: Actor, user_id: UUID, **caps: int | None) -> User:
    """Set a user's `token_cap`, or their `storage_cap` in megabytes. None lifts one."""
    require_site_admin(actor)
    User.objects.filter(pk=user_id).update(**caps)
    user = one(User.objects.all(), user_id)
    subject = phrases.about(user.email, _described(user.token_cap, user.storage_cap))
    audit.record(actor, None, audit.Action.CAPS, subject)
    return user


def _described(token_cap: int | None, storage_cap: int | None) -> str:
    tokens, megabytes = ("∞" if cap is None else f"{cap:,}" for cap in (token_cap, storage_cap))
    return Phrase(
        "log.caps", "%(tokens)s tokens, %(megabytes)s MB", tokens=tokens, megabytes=megabytes
    )
