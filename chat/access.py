"""The access checks for chats and what is in them. Every lookup by id passes through here."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, Channel, Gone, NotFound, one, visible_projects
from chat.models import Attachment, Conversation, Message, Notice, Role
from memories.access import in_reach, lock_writes
from memories.audience import require_readable

TEMPORARY_LIFE = timedelta(days=1)


def own_conversations(actor: Actor) -> QuerySet[Conversation]:
    return (
        Conversation.objects.filter(in_reach(actor))
        .exclude(temporary=True, created_at__lte=_oldest_temporary())
        .select_related("space__project")
    )


def get_conversation(actor: Actor, conversation_id: UUID) -> Conversation:
    try:
        return one(own_conversations(actor), conversation_id)
    except NotFound:
        if actor.channel == Channel.PAGE:
            _say_what_happened(actor, conversation_id)
        raise


def readable_conversation(actor: Actor, conversation_id: UUID) -> Conversation:
    """Return a chat whose words the actor may be given."""
    chat = get_conversation(actor, conversation_id)
    require_readable(actor, chat.space, chat.local_only)
    return chat


def _say_what_happened(actor: Actor, conversation_id: UUID) -> None:
    chat = Conversation.objects.filter(
        pk=conversation_id, space__in=actor.user.spaces.all()
    ).first()
    if chat and chat.temporary:
        raise Gone(_("That was a temporary chat, and its day is over."))
    if chat:
        raise Gone(
            _(
                "That chat is in the project of a team that you are no longer in. "
                "It is in your export, and opens again if you rejoin."
            )
        )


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
    return _readable(actor, one(_own_messages(actor), message_id))


def _readable(actor: Actor, message: Message) -> Message:
    require_readable(actor, message.conversation.space, message.conversation.local_only)
    return message


def get_reply(actor: Actor, reply_id: UUID) -> Message:
    return _readable(actor, one(_own_messages(actor).filter(role=Role.ASSISTANT), reply_id))


def visible_files(actor: Actor) -> QuerySet[Attachment]:
    """Return the actor's own files, and those that their teams' projects share."""
    shared = Q(space__owner=None, space__project__in=visible_projects(actor).values("pk"))
    has_expired = Q(
        message__conversation__temporary=True,
        message__conversation__created_at__lte=_oldest_temporary(),
    )
    files = Attachment.objects.filter(in_reach(actor) | shared).exclude(has_expired)
    return files.select_related("space__project", "message__conversation").defer("text")


def get_attachment(actor: Actor, attachment_id: UUID) -> Attachment:
    return one(visible_files(actor), attachment_id)


def get_notice(actor: Actor, notice_id: UUID) -> Notice:
    return one(Notice.objects.filter(message__in=_own_messages(actor)), notice_id)
