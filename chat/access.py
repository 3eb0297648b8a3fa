"""The access checks for chats and what is in them. Every lookup by id passes through here."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import Actor, one
from chat.models import Attachment, Conversation, Message, Notice, Role
from memories.access import in_reach, lock_writes

TEMPORARY_LIFE = timedelta(days=1)


def own_conversations(actor: Actor) -> QuerySet[Conversation]:
    return (
        Conversation.objects.filter(in_reach(actor))
        .exclude(temporary=True, created_at__lte=_oldest_temporary())
        .select_related("space__project")
    )


def get_conversation(actor: Actor, conversation_id: UUID) -> Conversation:
    return one(own_conversations(actor), conversation_id)


def locked_conversation(actor: Actor, conversation_id: UUID) -> Conversation:
    lock_writes(actor)
    return get_conversation(actor, conversation_id)


def _own_messages(actor: Actor) -> QuerySet[Message]:
    return (
        Message.objects.filter(in_reach(actor))
        .exclude(conversation__temporary=True, conversation__created_at__lte=_oldest_temporary())
        .select_related("conversation__space__project")
    )


def _oldest_temporary() -> datetime:
    """Return the start time before which a temporary chat counts as gone.

    It is gone on time, even if the job that erases it runs late.
    """
    return timezone.now() - TEMPORARY_LIFE


def get_message(actor: Actor, message_id: UUID) -> Message:
    return one(_own_messages(actor), message_id)


def get_reply(actor: Actor, reply_id: UUID) -> Message:
    return one(_own_messages(actor).filter(role=Role.ASSISTANT), reply_id)


def get_attachment(actor: Actor, attachment_id: UUID) -> Attachment:
    return one(Attachment.objects.filter(message__in=_own_messages(actor)), attachment_id)


def get_notice(actor: Actor, notice_id: UUID) -> Notice:
    return one(Notice.objects.filter(message__in=_own_messages(actor)), notice_id)
