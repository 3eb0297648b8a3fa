"""What connectors are granted by OAuth. A grant is a key, and is listed and revoked like any.

The protocol itself is in `memoryhub.mcp.oauth`.
"""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core import signing
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts.access import Actor, Channel, Gone
from accounts.common import tokens
from accounts.keys import keys
from accounts.models import NAME_LIMIT, ApiKey, Connector, Grant

READ = "memory:read"
WRITE = "memory:write"

SALT = "accounts.grants"
REQUEST_LIFE = timedelta(hours=1)  # The user may have to sign up first.
CODE_LIFE = timedelta(minutes=5)
TOKEN_LIFE = timedelta(hours=1)
GRACE = timedelta(minutes=1)  # Apps refresh from several places, and drop a grant that refuses.
MOST_UNUSED = 5000  # Anyone may register, so the oldest that have no grant give way.


def register(connector_id: UUID, details: dict[str, Any]) -> None:
    Connector.objects.create(pk=connector_id, details=details)
    unused = Connector.objects.filter(grants=None).order_by("-created_at")[MOST_UNUSED:]
    Connector.objects.filter(pk__in=unused.values("pk")).delete()


def seal(request: dict[str, Any]) -> str:
    """Sign a request that has been checked, so that the consent page can trust it."""
    return signing.dumps(request, salt=SALT)


def unseal(sealed: str) -> tuple[Connector, dict[str, Any]]:
    try:
        request = signing.loads(sealed, salt=SALT, max_age=REQUEST_LIFE)
        return Connector.objects.get(pk=request["client_id"]), request
    except (signing.BadSignature, Connector.DoesNotExist):
        raise Gone(_("This request has expired. Connect again from the app.")) from None


def name_of(connector: Connector) -> str:
    name = " ".join((connector.details.get("client_name") or "").split())
    return name[:NAME_LIMIT] or _("An app")


def asks_to_write(request: dict[str, Any]) -> bool:
    scopes = request["scopes"] or []
    return WRITE in scopes or READ not in scopes


@transaction.atomic
def allow(actor: Actor, sealed: str, project_id: UUID | None, **rights: bool) -> str:
    """Grant a connector's request, and return the code that it may exchange for its tokens."""
    connector, request = unseal(sealed)
    rights["read_only"] = rights.get("read_only", False) or not asks_to_write(request)
    ends = timezone.now() + CODE_LIFE
    key, _secret = keys.create_key(
        actor, name_of(connector), project_id=project_id, expires_at=ends, **rights
    )
    code = tokens.new_token()
    Grant.objects.create(
        key=key,
        connector=connector,
        request=request,
        code_digest=tokens.digest(code),
        token_expires_at=ends,
    )
    return code


def scopes_of(grant: Grant) -> list[str]:
    return [READ] if grant.key.read_only else [READ, WRITE]


def _live() -> QuerySet[Grant]:
    return Grant.objects.filter(key__user__is_active=True).select_related("key__user")


def by_code(code: str) -> Grant | None:
    return _live().filter(code_digest=tokens.digest(code)).first()


def by_refresh_token(token: str) -> Grant | None:
    """Find a token's grant, also for a moment after it was used."""
    is_fresh = Q(token_expires_at__gt=timezone.now() + TOKEN_LIFE - GRACE)
    was_just_used = is_fresh & Q(refresh_digest=tokens.digest(_following(token)[1]))
    return _live().filter(Q(refresh_digest=tokens.digest(token)) | was_just_used).first()


def _following(token: str) -> tuple[str, str]:
    """Derive the tokens that follow one, so that two requests at once get the same two."""
    access, renewal = (
        prefix + salted_hmac(SALT, prefix + token, algorithm="sha256").hexdigest()
        for prefix in ("mh_", "mhr_")
    )
    return access, renewal


def by_access_token(token: str) -> Grant | None:
    return _live().filter(key__digest=tokens.digest(token)).first()


def exchange(code: str) -> tuple[Grant, str, str] | None:
    """Trade a code for tokens. A code that comes twice may have been stolen, so its grant ends."""
    grant = by_code(code)
    issued = grant and _issue(grant, "", *_following(tokens.new_token()))
    if grant and not issued:
        end(grant)
    return issued or None


def refresh(token: str) -> tuple[Grant, str, str] | None:
    grant = by_refresh_token(token)
    if grant and not _issue(grant, tokens.digest(token), *_following(token)):
        grant = by_refresh_token(token)  # Another request came first, or the grant has ended.
    return (grant, *_following(token)) if grant else None


@transaction.atomic
def _issue(grant: Grant, spent: str, access: str, renewal: str) -> tuple[Grant, str, str] | None:
    """Replace both tokens, unless another request just has. Return the grant and the new two."""
    # The key is locked first, as it is when it is revoked.
    key = ApiKey.objects.select_for_update().filter(pk=grant.pk).first()
    is_ours = Grant.objects.filter(pk=grant.pk, refresh_digest=spent).update(
        refresh_digest=tokens.digest(renewal), token_expires_at=timezone.now() + TOKEN_LIFE
    )
    if not (key and is_ours):
        return None
    key.digest = tokens.digest(access)
    key.expires_at = None
    key.save(update_fields=["digest", "expires_at"])
    return grant, access, renewal


def end(grant: Grant) -> None:
    keys.revoke(Actor(grant.key.user, Channel.MCP), grant.key)


def end_the_unclaimed() -> None:
    """End the grants whose connector never came for its tokens."""
    for grant in _live().filter(refresh_digest="", token_expires_at__lt=timezone.now()):
        end(grant)
