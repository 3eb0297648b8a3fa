"""Adding, changing and testing connections. Only a site's admins set addresses."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from accounts import usage
from accounts.access import Actor, one, require_site_admin
from memories.connections import encryption, selection
from memories.connections.models import ModelConnection
from memories.llm.connection import PRESETS, is_address
from memories.llm.prompt import Spent

if TYPE_CHECKING:
    from memories.llm.probe import Finding


def added(actor: Actor) -> QuerySet[ModelConnection]:
    require_site_admin(actor)
    return ModelConnection.objects.all()


@transaction.atomic
def save(actor: Actor, connection_id: UUID | None, api_key: str, **values: Any) -> ModelConnection:
    """Add or change a connection.

    An empty `api_key` keeps the stored one, which is never sent to a new address.
    """
    rows = added(actor)
    row = one(rows, connection_id) if connection_id else ModelConnection()
    preset = PRESETS[values["provider"]]
    values["name"] = row.name or values["name"] or values["model"][-100:]
    values["base_url"] = values["base_url"].rstrip("/") or preset.base_url
    values["window"] = values["window"] or preset.window
    _check(values, api_key)
    if row.sealed_key and not api_key and values["base_url"] != row.base_url:
        raise ValidationError("The address has changed, so enter the key again.")
    if values["is_default"]:
        rows.update(is_default=False)
    for name, value in values.items():
        setattr(row, name, value)
    row.sealed_key = encryption.encrypt(api_key) or row.sealed_key
    try:
        row.save()
    except IntegrityError:
        raise ValidationError(f"There is already a model called {row.name}.") from None
    return row


def _check(values: dict[str, Any], api_key: str) -> None:
    if values["name"].lower() in {selection.DEFAULT, settings.CHAT_CONNECTION.label.lower()}:
        raise ValidationError(f"The name {values['name']} is taken. Choose another.")
    if not is_address(values["base_url"]):
        raise ValidationError("The address must start with http:// or https://.")
    if urlsplit(values["base_url"]).password:
        raise ValidationError("Put the secret in the key's field, where it is encrypted.")
    if not (api_key.isascii() and api_key.isprintable()):
        raise ValidationError("The key holds a stray character. Copy it again.")


def delete(actor: Actor, connection_id: UUID) -> None:
    one(added(actor), connection_id).delete()


def try_out(actor: Actor, connection_id: UUID | None) -> "list[Finding]":
    """Test a connection. With no id, it is the one that the environment names."""
    from memories.llm import probe  # takes seconds, which short commands should not pay

    rows = added(actor)
    connection = settings.CHAT_CONNECTION
    spent = Spent()
    if connection_id:
        connection = selection.as_connection(one(rows, connection_id))
    findings = probe.run(connection, spent)
    usage.record(
        actor.user.pk, None, usage.Purpose.CHAT, connection.label, spent.read, spent.written
    )
    return findings
