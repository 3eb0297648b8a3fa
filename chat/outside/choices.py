"""What a user has switched on: web search and tool servers, for a chat or for a whole space."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import journal
from accounts.access import Actor, NotFound, ids_of, one, require_whole_account
from chat.access import locked_conversation
from chat.models import Conversation, ToolGrant, ToolServer
from chat.outside import setup
from memories.access import get_space, lock_writes
from memories.switches import Switches


def may_search(switches: Switches) -> bool:
    return switches.web_search and setup.provider() is not None


def is_searching(chat: Conversation, *, has_tools: bool) -> bool:
    """Tell how a chat's Search control stands. Without tools, on means "send every message"."""
    return has_tools if chat.searches_web is None else chat.searches_web


def servers_of(chat: Conversation) -> QuerySet[ToolServer]:
    if chat.tool_servers is None:
        return ToolServer.objects.filter(spaces=chat.space_id)
    return ToolServer.objects.filter(pk__in=chat.tool_servers)


@transaction.atomic
def choose_for_a_chat(actor: Actor, conversation_id: UUID, **choices: Any) -> Conversation:
    """Set `searches_web` or `tool_servers`. None goes back to the default."""
    chat = locked_conversation(actor, conversation_id)
    _require_servers(choices.get("tool_servers") or [])
    for name, value in choices.items():
        setattr(chat, name, value)
    chat.save(update_fields=list(choices))
    return chat


@transaction.atomic
def set_controls(actor: Actor, conversation_id: UUID, **controls: Any) -> None:
    """Save a page's controls. One that stands at its default goes on following that."""
    chat = locked_conversation(actor, conversation_id)
    if "searches_web" in controls and controls["searches_web"] == chat.connection().tools:
        controls["searches_web"] = None
    if set(controls.get("tool_servers", [None])) == set(ids_of(chat.space.tool_servers.all())):
        controls["tool_servers"] = None
    choose_for_a_chat(actor, conversation_id, **controls)


@transaction.atomic
def choose_for_a_space(actor: Actor, project_id: UUID | None, server_ids: Collection[UUID]) -> None:
    lock_writes(actor)
    space = get_space(actor, project_id)
    _require_servers(server_ids)
    space.tool_servers.set(ToolServer.objects.filter(pk__in=server_ids))


def _require_servers(ids: Collection[UUID]) -> None:
    if set(ids_of(ToolServer.objects.filter(pk__in=ids))) != set(ids):
        raise NotFound(_("There is no such tool server."))


def grants_of(actor: Actor) -> QuerySet[ToolGrant]:
    require_whole_account(actor)
    return ToolGrant.objects.filter(user=actor.user).select_related("server")


@transaction.atomic
def revoke(actor: Actor, grant_id: UUID) -> None:
    lock_writes(actor)
    grant = one(grants_of(actor), grant_id)
    journal.note("tool grant", None, id=grant.pk)
    grant.delete()
