"""What a site admin sets up: the search provider, and tool servers."""

from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, ConflictError, one, require_site_admin, require_write
from accounts.common import text
from accounts.common.phrases import Phrase
from accounts.limits.fair_share import hand_back
from chat.models import SearchProvider, ToolServer
from chat.models.outside import SERVER_NAME_LIMIT
from chat.outside import mcp_client, search
from chat.outside.failures import OutsideError
from chat.outside.search import Provider
from memories.connections import encryption
from memories.llm import addresses

TRIAL_QUERY = "weather"


def provider() -> Provider | None:
    if chosen := SearchProvider.objects.first():
        key = encryption.decrypt(chosen.encrypted_key)
        return Provider(chosen.name, chosen.base_url, key) if chosen.name else None
    name, address, key = settings.WEB_SEARCH
    return Provider(name, address or search.ADDRESSES[name], key) if name else None


def _require_admin(actor: Actor) -> None:
    require_site_admin(actor)
    require_write(actor)


def _provider_of(name: str, base_url: str, key: str) -> Provider:
    """Check a provider. With no key, it keeps the site's, unless that would go to a new address."""
    address = _checked_address(base_url or search.ADDRESSES.get(name, "")).rstrip("/")
    now = provider()
    if not key and now and (now.name, now.base_url) == (name, address):
        key = now.key
    if not key and name != "searxng":
        raise ValidationError(_("%(name)s needs a key.") % {"name": search.LABELS[name]})
    return Provider(name, address, _checked_key(key))


@transaction.atomic
def choose_provider(actor: Actor, name: str, base_url: str = "", key: str = "") -> None:
    _require_admin(actor)
    chosen = _provider_of(name, base_url, key) if name else Provider("", "")
    values = {"base_url": chosen.base_url, "encrypted_key": encryption.encrypt(chosen.key)}
    SearchProvider.objects.update_or_create(pk=1, defaults={"name": name, **values})
    label = chosen.label if name else Phrase("outside.none", "none")
    audit.record(actor, None, audit.Action.SEARCH_SET, label)


def try_provider(actor: Actor, name: str, base_url: str = "", key: str = "") -> int:
    """Make a search, and return the number of its results. Nothing is saved."""
    _require_admin(actor)
    if not name:
        raise ValidationError(_("Pick a provider first."))
    chosen = _provider_of(name, base_url, key)
    hand_back()
    try:
        return len(async_to_sync(search.search)(chosen, TRIAL_QUERY))
    except OutsideError as error:
        raise ValidationError(str(error)) from None


def add_server(actor: Actor, name: str, url: str, key: str = "") -> ToolServer:
    _require_admin(actor)
    name = text.checked(" ".join(name.split()), Phrase("what.name", "A name"), SERVER_NAME_LIMIT)
    if ToolServer.objects.filter(name__iexact=name).exists():
        raise ConflictError(_("There is a server of that name already."))
    secret = encryption.encrypt(_checked_key(key))
    return _with_its_tools(
        actor, ToolServer(name=name, url=_checked_address(url), encrypted_key=secret)
    )


def refresh_server(actor: Actor, server_id: UUID) -> ToolServer:
    _require_admin(actor)
    return _with_its_tools(actor, one(ToolServer.objects.all(), server_id))


def _with_its_tools(actor: Actor, server: ToolServer) -> ToolServer:
    """Save a server with the tools that it lists now. One that has changed needs approval again."""
    hand_back()
    try:
        before, server.tools = server.tools, async_to_sync(mcp_client.tools_of)(server)
    except OutsideError as error:
        raise ValidationError(str(error)) from None
    if server.tools != before:
        with transaction.atomic():
            server.save(update_fields=["tools"] if before else None)
            unchanged = [tool["name"] for tool in server.tools if tool in before]
            server.grants.exclude(tool__in=unchanged).delete()
            audit.record(actor, None, audit.Action.SERVER_SAVED, server.name)
    return server


@transaction.atomic
def remove_server(actor: Actor, server_id: UUID) -> None:
    _require_admin(actor)
    server = one(ToolServer.objects.all(), server_id)
    audit.record(actor, None, audit.Action.SERVER_REMOVED, server.name)
    journal.note("tool server", None, id=server.pk)
    server.delete()


def _checked_address(address: str) -> str:
    if not addresses.is_address(address := address.strip()):
        raise ValidationError(_("Give an address that starts with http:// or https://."))
    return address


def _checked_key(key: str) -> str:
    if not ((key := key.strip()).isascii() and key.isprintable()):
        raise ValidationError(_("The key holds a stray character. Copy it again."))
    return key
