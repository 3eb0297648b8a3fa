"""Adding, changing and testing connections. Only a site's admins set addresses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import audit
from accounts.access import Actor, one, require_site_admin
from accounts.limits import usage
from memories.connections import encryption, selection
from memories.llm import addresses, builtin
from memories.llm.connection import PRESETS, SMALLEST_PROMPT
from memories.llm.prompt import Spent, Tool
from memories.models import ModelChoices, ModelConnection

if TYPE_CHECKING:
    from memories.llm.probe import Finding

# An app whose chats follow the default adds here the function that pins them to a model by its
# name: those that are for local models only, or the others.
MODEL_PINNERS: list[Callable[[str, bool], None]] = []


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
    values["name"] = row.name or values["name"] or values["model"][-100:]
    values["base_url"] = checked_address(values["provider"], values["base_url"])
    values["window"] = values["window"] or PRESETS[values["provider"]].window
    values["timeout"] = values.get("timeout") or row.timeout
    _check(values)
    check_key(api_key)
    if row.sealed_key and not api_key and values["base_url"] != row.base_url:
        raise ValidationError(_("The address has changed, so enter the key again."))
    for name, value in values.items():
        setattr(row, name, value)
    row.sealed_key = encryption.encrypt(api_key) or row.sealed_key
    with _chats_keeping_their_models():
        if row.is_default:
            rows.update(is_default=False)
        try:
            row.save()
        except IntegrityError:
            raise ValidationError(
                _("There is already a model called %(name)s.") % {"name": row.name}
            ) from None
    audit.record(actor, None, audit.Action.MODEL_SAVED, row.name)
    return row


def _check(values: dict[str, Any]) -> None:
    name = values["name"]
    own = selection.own_connection()
    if name.lower() in {selection.DEFAULT, selection.PLAIN, own.label.lower()} or own.answers_to(
        name
    ):
        raise ValidationError(_("The name %(name)s is taken. Choose another.") % {"name": name})
    if (values.get("reply_limit") or 0) > values["window"] - SMALLEST_PROMPT:
        raise ValidationError(
            _(
                "The reply limit must be %(limit)s tokens under the window, "
                "to leave room for the chat."
            )
            % {"limit": f"{SMALLEST_PROMPT:,}"}
        )


def checked_address(provider: str, address: str) -> str:
    """Return the whole address of a server. An empty one stands for the provider's usual one."""
    address = address.rstrip("/") or PRESETS[provider].base_url
    if not address:
        raise ValidationError(
            _("Enter your %(label)s address.") % {"label": PRESETS[provider].label}
        )
    if not addresses.is_address(address):
        raise ValidationError(_("The address must start with http:// or https://."))
    if urlsplit(address).password:
        raise ValidationError(_("Put the secret in the key's field, where it is encrypted."))
    return addresses.completed(provider, address)


def check_key(api_key: str) -> None:
    if not (api_key.isascii() and api_key.isprintable()):
        raise ValidationError(_("The key holds a stray character. Copy it again."))


@transaction.atomic
def delete(actor: Actor, connection_id: UUID) -> None:
    row = one(added(actor), connection_id)
    with _chats_keeping_their_models():
        row.delete()
    audit.record(actor, None, audit.Action.MODEL_REMOVED, row.name)
    ModelChoices.objects.filter(background_model=row.name).update(background_model="")


@contextmanager
def _chats_keeping_their_models() -> Iterator[None]:
    """Have the chats that follow the default stay with their model, if the block changes that."""
    before = _defaults()
    yield
    after = _defaults()
    for local_only, name in before.items():
        if name != after.get(local_only):
            for pin in MODEL_PINNERS:
                pin(name, local_only)


def _defaults() -> dict[bool, str]:
    """Name the model that a new chat gets, by whether the chat is for local models only."""
    names = {}
    for local_only in (True, False):
        with suppress(selection.Unavailable):
            names[local_only] = selection.choose(local_only=local_only).label
    return names


def awaits_a_choice(actor: Actor) -> bool:
    """Tell whether to offer this person the ways to set up a model, as on first use."""
    if not (actor.user.is_site_admin and settings.PICKS_BUILTIN_MODEL):
        return False
    return not (ModelChoices.load().is_set_up or ModelConnection.objects.exists())


def make_choices(
    actor: Actor, builtin_model: str | None = None, background_model: str | None = None
) -> None:
    """Pick the built-in model, or the model for background work. This also ends first use."""
    require_site_admin(actor)
    changes: dict[str, Any] = {"is_set_up": True}
    if builtin_model is not None:
        if builtin_model not in builtin.CHAT_MODELS:
            raise ValidationError(_("There is no such built-in model."))
        changes["builtin_model"] = builtin_model
    if background_model is not None:
        selection.choose(background_model)  # It refuses an unknown one.
        changes["background_model"] = background_model
    ModelChoices.objects.update_or_create(pk=1, defaults=changes)


def try_out(actor: Actor, connection_id: UUID | None, tools: Sequence[Tool]) -> "list[Finding]":
    """Test a connection with these tools. With no id, it is the one that the environment names."""
    from memories.llm import probe  # takes seconds, which short commands should not pay

    rows = added(actor)
    connection = selection.own_connection()
    spent = Spent()
    if connection_id:
        connection = selection.as_connection(one(rows, connection_id))
    findings = probe.run(connection, spent, tools)
    usage.record(
        actor.user.pk, None, usage.Purpose.CHAT, connection.label, spent.read, spent.written
    )
    return findings


def try_out_search(actor: Actor) -> "list[Finding]":
    from memories.llm import probe

    require_site_admin(actor)
    if not settings.EMBEDDER:
        raise ValidationError(_("This site has no search model."))
    return [probe.embed_a_batch(settings.EMBEDDER)]
