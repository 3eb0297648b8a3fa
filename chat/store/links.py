"""Shares a chat by a link. It shows the messages so far, for as long as each still stands."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, ConflictError, NotFound, ids_of, require_site_admin
from accounts.common.text import storable
from accounts.common.tokens import new_token
from accounts.models import SiteSettings
from chat.access import locked_conversation, own_conversations, readable_conversation
from chat.models import UNFINISHED, Conversation, Message, Role, SharedLink
from chat.store.conversations import title_from
from memories.audience import audience_of
from memories.privacy.masking import mask
from memories.switches import switches_for


@dataclass(frozen=True)
class Shown:
    title: str
    messages: list[Message]


def are_allowed() -> bool:
    return not SiteSettings.objects.filter(allows_links=False).exists()


@transaction.atomic
def allow(actor: Actor, is_allowed: bool) -> None:
    """Turn sharing on or off for the whole site. While it is off, no link opens."""
    require_site_admin(actor)
    SiteSettings.objects.update_or_create(pk=1, defaults={"allows_links": is_allowed})
    audit.record(actor, None, audit.Action.LINKS_ON if is_allowed else audit.Action.LINKS_OFF)
    journal.note("links", None, allowed=is_allowed)


def objection(chat: Conversation) -> str:
    """Say why a chat cannot be shared, or return ""."""
    if not are_allowed():
        return _("The site’s admin has turned sharing off.")
    if chat.temporary:
        return _("A temporary chat cannot be shared.")
    if chat.is_confined:
        return _("A chat that is for local models only cannot be shared.")
    return ""


def own(actor: Actor) -> QuerySet[SharedLink]:
    chats = own_conversations(actor).filter(audience_of(actor).filter_in_spaces())
    return SharedLink.objects.filter(conversation__in=chats)


def of(actor: Actor, conversation_id: UUID) -> SharedLink | None:
    chat = readable_conversation(actor, conversation_id)
    return SharedLink.objects.filter(conversation=chat).first()


@transaction.atomic
def share(actor: Actor, conversation_id: UUID) -> SharedLink:
    """Make a chat's link, or have the one that it has show the messages up to now."""
    chat = locked_conversation(actor, conversation_id)
    if reason := objection(chat):
        raise ConflictError(reason)
    shown = {"message_ids": list(map(str, ids_of(_standing(chat))))}
    if not shown["message_ids"]:
        raise ConflictError(_("This chat has no messages to share."))
    return SharedLink.objects.update_or_create(
        conversation=chat, defaults=shown, create_defaults={**shown, "token": new_token()}
    )[0]


@transaction.atomic
def revoke(actor: Actor, conversation_id: UUID) -> None:
    links = SharedLink.objects.filter(conversation=locked_conversation(actor, conversation_id))
    journal.note("shared links", None, ids=ids_of(links))
    links.delete()


def _standing(chat: Conversation) -> QuerySet[Message]:
    return chat.messages.readable().exclude(role=Role.TOOL).exclude(state__in=UNFINISHED)


def is_behind(link: SharedLink) -> bool:
    return _standing(link.conversation).exclude(pk__in=link.message_ids).exists()


def opened(token: str) -> Shown:
    """Return what a link shows to anyone. Whatever keeps it shut looks the same from outside."""
    rows = SharedLink.objects.select_related("conversation__space__owner")
    link = rows.filter(token=storable(token)).first()
    if not (link and _opens(link.conversation)):
        raise NotFound
    chat = link.conversation
    messages = list(
        _standing(chat).filter(pk__in=link.message_ids).only("role", "content", "report")
    )
    for message in messages:
        message.for_display_only = True
        message.content = mask(message.content)
    # An automatic title may tell of later messages.
    opening = next((title_from(one.content[:1000]) for one in messages if one.by_user), "")
    return Shown(mask(chat.title) if chat.title_chosen else opening, messages)


def _opens(chat: Conversation) -> bool:
    owner = chat.space.owner
    if not (owner and owner.is_active) or objection(chat):
        return False
    # Until forgetting has found its candidates, any message may be one.
    is_in_reach = own_conversations(Actor(owner)).filter(pk=chat.pk).exists()
    return is_in_reach and not switches_for(chat.space).is_forgetting
