"""Finds the models that an admin could connect: on a server that they name, or on this machine."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError

from accounts.access import Actor, one, require_site_admin
from accounts.common.phrases import Phrase
from memories.connections import encryption, setup
from memories.llm import listing
from memories.llm.connection import Endpoint, ModelError, looks_local


@dataclass(frozen=True)
class Found:
    """A server's chat models, with one of them picked."""

    provider: str
    base_url: str
    models: list[str]
    model: str
    window: int | None
    local: bool


def on_server(
    actor: Actor, connection_id: UUID | None, provider: str, base_url: str, api_key: str, model: str
) -> Found:
    """List a server's models. A connection's stored key is used only at its stored address."""
    rows = setup.added(actor)
    base_url = setup.checked_address(provider, base_url)
    setup.check_key(api_key)
    if connection_id and not api_key:
        row = one(rows, connection_id)
        if row.base_url == base_url:
            api_key = encryption.decrypt(row.sealed_key)
    try:
        return _ask(provider, base_url, api_key, model)
    except ModelError as error:
        raise ValidationError(error.for_an_admin) from error


def on_this_machine(actor: Actor) -> list[Found]:
    """Look for a running Ollama or LM Studio that has a chat model."""
    require_site_admin(actor)
    found = []
    for provider, base_url in settings.LOCAL_SERVERS.items():
        with suppress(ModelError):
            found.append(_ask(provider, base_url))
    return found


def _ask(provider: str, base_url: str, api_key: str = "", model: str = "") -> Found:
    windows = listing.chat_models(provider, Endpoint(model, base_url, api_key))
    if not windows:
        raise ModelError(
            Phrase(
                "model.none_installed",
                "The server has no chat model yet. Install one there, and ask again.",
            )
        )
    if model not in windows:
        model = next(iter(windows))
    window = listing.served_window(provider, Endpoint(model, base_url, api_key)) or windows[model]
    guess = looks_local(provider, base_url, model)
    endpoint = Endpoint(model, base_url, api_key, local=guess, may_relay=provider == "ollama")
    return Found(provider, base_url, sorted(windows), model, window, endpoint.is_local)
